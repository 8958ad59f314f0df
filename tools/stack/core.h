/* The stacks in a core file. */
#ifndef FUW_STACK_CORE_H
#define FUW_STACK_CORE_H

#include "stack/survey.h"

struct core_request {
	const char *path;    /* "-" for standard input */
	const char *program; /* NULL, or the file of the program that was dumped */
	const struct catalog_config *config;
	struct catalog **catalog; /* result: opened once the core's machine is known */
};

/* Fills in a zeroed survey. Failures and warnings are reported with message(). */
bool survey_core(struct survey *survey, const struct core_request *request);

#endif
