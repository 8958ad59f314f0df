/* seccomp filters for the calling thread and the threads that it starts. */
#ifndef SCENARIOS_FILTER_H
#define SCENARIOS_FILTER_H

#include <sys/syscall.h>

#include "tests/scenarios/harness/harness.h"

/* These system calls give that errno, without running. 0 makes them seem to succeed. */
void refuse_calls(const long *numbers, size_t count, int error);

/* Any other system call fails the case, except those that report a verdict or end the thread. */
void allow_only_calls(const long *numbers, size_t count);

/* Runs body in a thread that then ends at once, since the C library's way out makes system calls. */
void start_confined(void *(*body)(void *), void *arg);
void wait_for_confined(void);

#endif
