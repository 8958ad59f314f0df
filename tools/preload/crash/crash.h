/* What the parts of libfastunwind-crash.so share. */
#ifndef FUW_PRELOAD_CRASH_CRASH_H
#define FUW_PRELOAD_CRASH_CRASH_H

#include "self/crash/private.h"

#include <pthread.h>

#define STATIC_TLS __thread __attribute__((tls_model("initial-exec")))

/* close_range(2), which older headers lack. The number is the same on all machines. */
enum { CLOSE_RANGE_CALL = 436, CLOSE_IN_OWN_TABLE = 2 };

typedef int sigaction_call(int signo, const struct sigaction *action, struct sigaction *old);
typedef int mask_call(int how, const sigset_t *set, sigset_t *old);

/* The definitions that ours hide. */
struct originals {
	sigaction_call *sigaction;
	sighandler_t (*signal)(int signo, sighandler_t handler);
	sighandler_t (*sysv_signal)(int signo, sighandler_t handler);
	mask_call *sigprocmask, *pthread_sigmask;
	int (*sigaltstack)(const stack_t *stack, stack_t *old);
	int (*pthread_create)(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *arg);
	int (*thrd_create)(pthread_t *thread, int (*start)(void *), void *arg);
};

/* Works before our constructor too, which a sanitizer's start-up needs. */
const struct originals *originals(void);

/* Whether the crash handlers are installed. Until then the replacements only pass their calls on. */
extern bool is_watching;

/* The signals of faults that the program has blocked in this thread, but that are not. */
extern STATIC_TLS uint64_t seemingly_blocked;

/* Leaves such a signal pending if it was sent, as for sigwait(3). */
crash_filter hold_back_signal;

/* A crash_sigaction that lets a handler of SIGSEGV be reached when the stack has overflowed. */
crash_sigaction sigaction_with_move;

/* An alternate signal stack for a thread that has none of the program's. */
struct spare_stack {
	char *start; /* NULL for none */
	uint32_t size, slot;
};

/* For a thread whose own stack has that size. */
struct spare_stack spare_stack_take(size_t thread_stack_size);
void spare_stack_give_back(struct spare_stack stack);

/* Makes it the calling thread's. */
void spare_stack_use(struct spare_stack stack);
void spare_stack_leave(void);

#endif
