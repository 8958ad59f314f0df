/* The stacks of a running process. */
#ifndef FUW_STACK_LIVE_H
#define FUW_STACK_LIVE_H

#include "stack/survey.h"

/* Fills in a zeroed survey. id may be that of any of its threads. Failures are reported with message(). */
bool survey_process(struct survey *survey, pid_t id, const struct search *search);

#endif
