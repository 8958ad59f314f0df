/* The stacks in a core file. */
#ifndef FUW_STACK_CORE_H
#define FUW_STACK_CORE_H

#include "stack/survey.h"

/* Fills in a zeroed survey. Failures and warnings are reported with message(). */
bool survey_core(struct survey *survey, const char *path, const struct search *search);

#endif
