/* The signals that mean a crash, and why one came, in words. Signal-safe. */
#ifndef FUW_SELF_CRASH_CAUSE_H
#define FUW_SELF_CRASH_CAUSE_H

#include "fastunwind.h"
#include "self/crash/context.h"

enum { FATAL_SIGNAL_COUNT = 6 };

struct fatal_signal {
	int number;
	char name[8];
};

static const struct fatal_signal fatal_signals[FATAL_SIGNAL_COUNT] = {
	{SIGSEGV, "sigsegv"}, {SIGBUS, "sigbus"},   {SIGILL, "sigill"},
	{SIGFPE, "sigfpe"},   {SIGTRAP, "sigtrap"}, {SIGABRT, "sigabrt"},
};

/* Its place in fatal_signals, or -1. */
static inline int fatal_signal_index(int signo)
{
	for (int i = 0; i < FATAL_SIGNAL_COUNT; i++)
		if (fatal_signals[i].number == signo)
			return i;
	return -1;
}

/* Whether the kernel raised it, and named an address. */
static inline bool has_fault_address(const siginfo_t *info)
{
	return info->si_code > 0 && info->si_code != SI_KERNEL;
}

/* Whether si_pid is set. */
static inline bool has_sender(const siginfo_t *info)
{
	return info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE;
}

bool fuw_is_self_sent(const siginfo_t *info);

/* Whether the interrupted code is abort(), which ends the process even if a handler returns. */
bool fuw_is_aborting(const struct delivery *delivery);

/* Lower-case words joined by hyphens. */
const char *fuw_crash_cause(const struct delivery *delivery);

/* The same for any process, of a signal that it did not send to itself. top holds two frames, with their sps. */
const char *fuw_outside_cause(const siginfo_t *info, const struct fuw_trace *top, enum access access);

#endif
