/* What libfastunwind exports for the library that `fastunwind run` preloads. No promise is made of these. */
#ifndef FUW_SELF_CRASH_PRIVATE_H
#define FUW_SELF_CRASH_PRIVATE_H

#include "fastunwind.h"

#include <signal.h>

typedef int sigaction_call(int signo, const struct sigaction *action, struct sigaction *old);

/* A further reader of reports. Both calls run in the dying process, with all signals blocked. */
struct crash_reader {
	int (*open)(void); /* gives a descriptor for one report, or -1 */
	void (*close)(int fd);
};

/* Like fuw_crash_install(), for a caller that has replaced sigaction() and so must pass the real one. */
FUW_API int fuw_private_crash_install(const struct crash_reader *reader, sigaction_call *real);

/* Signal-safe. sigaction(), as if our handlers were not there, but leaving them in place. It sets errno. */
FUW_API int fuw_private_crash_sigaction(int signo, const struct sigaction *action, struct sigaction *old);

#endif
