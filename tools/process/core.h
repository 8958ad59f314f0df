/* The stacks in a core file. */
#ifndef FUW_PROCESS_CORE_H
#define FUW_PROCESS_CORE_H

#include "process/survey.h"

/* Fills in a zeroed survey. Failures and warnings are reported with message(). */
bool survey_core(struct survey *survey, const char *path, const struct search *search);

#endif
