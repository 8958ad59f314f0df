/* What the parts of libfastunwind-crash.so share. */
#ifndef FUW_PRELOAD_CRASH_PRELOAD_H
#define FUW_PRELOAD_CRASH_PRELOAD_H

#include "self/crash/private.h"

#include <pthread.h>

#define REPLACEMENT __attribute__((visibility("default")))

/* The definitions that ours hide. */
struct originals {
	sigaction_call *sigaction;
	sighandler_t (*signal)(int signo, sighandler_t handler);
	sighandler_t (*sysv_signal)(int signo, sighandler_t handler);
	int (*sigprocmask)(int how, const sigset_t *set, sigset_t *old);
	int (*pthread_sigmask)(int how, const sigset_t *set, sigset_t *old);
	int (*pthread_create)(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *arg);
	int (*thrd_create)(pthread_t *thread, int (*start)(void *), void *arg);
};

/* Works before our constructor too, which a sanitizer's start-up needs. */
const struct originals *originals(void);

/* Whether the crash handlers are installed. Until then the replacements only pass their calls on. */
extern bool is_watching;

#endif
