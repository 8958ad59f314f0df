/* The last steps of a process that a signal is about to end. Signal-safe. */
#ifndef FUW_SELF_CRASH_DEATH_H
#define FUW_SELF_CRASH_DEATH_H

#include "self/crash/context.h"
#include "self/crash/private.h"

void fuw_death_report_to_fd(int fd);
void fuw_death_report_to_reader(const struct crash_reader *reader);

/* Reports the crash, and arranges that the process dies of it once the handler returns to `context`. */
void fuw_die(const siginfo_t *info, ucontext_t *context);

void fuw_die_unreported(int signo);

#endif
