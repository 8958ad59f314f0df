/* What libfastunwind exports for the library that `fastunwind run` preloads. No promise is made of these. */
#ifndef FUW_SELF_CRASH_PRIVATE_H
#define FUW_SELF_CRASH_PRIVATE_H

#include "fastunwind.h"
#include "self/crash/context.h"

/* The real sigaction(). The last argument tells that the action's handler is one which calls the program's. */
typedef int crash_sigaction(int signo, const struct sigaction *action, struct sigaction *old, bool is_programs);

/* A further reader of reports. Both calls run in the dying process, with all signals blocked. */
struct crash_reader {
	int (*open)(const struct delivery *delivery); /* gives a descriptor for one report, or -1 */
	void (*close)(int fd, const struct delivery *delivery);
};

/* Asked first of each signal. True if it has dealt with it. A chaining handler may pass rubbish for the pointers. */
typedef bool crash_filter(int signo, const siginfo_t *info, ucontext_t *context);

/* Like fuw_crash_install(), for a caller that has replaced sigaction() and so must pass the real one. */
FUW_API int fuw_private_crash_install(const struct crash_reader *reader, crash_sigaction *real, crash_filter *filter);

/* Signal-safe. sigaction(), as if our handlers were not there, but leaving them in place. It sets errno. */
FUW_API int fuw_private_crash_sigaction(int signo, const struct sigaction *action, struct sigaction *old);

#endif
