/* Time, for the few calls that wait. Signal-safe. */
#ifndef FUW_CORE_BASE_SLEEP_H
#define FUW_CORE_BASE_SLEEP_H

#include "core/arch/syscall.h"

#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

static inline struct timespec timespec_of(int64_t ns)
{
	return (struct timespec){.tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND};
}

static inline int64_t monotonic_ns(void)
{
	struct timespec now = {0};

	RAW_SYSCALL(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* A signal ends it early. */
static inline void sleep_ns(int64_t ns)
{
	const struct timespec span = timespec_of(ns);

	RAW_SYSCALL(SYS_nanosleep, &span, NULL);
}

#endif
