/* The stacks of a running process. */
#ifndef FUW_PROCESS_LIVE_H
#define FUW_PROCESS_LIVE_H

#include "process/survey.h"

/* Fills in a zeroed survey. id may be that of any of its threads. Failures are reported with message(). */
bool survey_process(struct survey *survey, pid_t id, const struct search *search);

#endif
