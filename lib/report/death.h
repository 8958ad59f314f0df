/* The last steps of a process that a signal is about to end. Signal-safe. */
#ifndef FUW_REPORT_DEATH_H
#define FUW_REPORT_DEATH_H

#include "report/context.h"
#include "report/private.h"

void fuw_death_report_to_fd(int fd);
void fuw_death_report_to_reader(const struct crash_reader *reader);

/* Reports the crash, and arranges that the process dies of it once the handler returns to `context`. */
void fuw_die(const siginfo_t *info, ucontext_t *context);

void fuw_die_unreported(int signo);

#endif
