/* The stacks of a running process. */
#ifndef FUW_STACK_LIVE_H
#define FUW_STACK_LIVE_H

#include "stack/survey.h"

/* Fills in a survey that is zeroed but for left_out. id is any of its threads. Failures go to message(). */
bool survey_process(struct survey *survey, pid_t id, struct catalog *catalog);

#endif
