/* Prints a survey. */
#ifndef FUW_STACK_SHOW_H
#define FUW_STACK_SHOW_H

#include "stack/survey.h"
#include "symbolize/print.h"

/* As text, or as in fastunwind-stack(5). */
void show_survey(const struct printer *printer, const struct survey *survey);

/* The groups of threads alone: as text, or as a JSON array. */
void show_groups(const struct printer *printer, const struct survey *survey);

/* A trace of fastunwind-trace(5) for each thread. Gives 0 or a negative errno value. */
int write_raw_survey(int fd, const struct survey *survey);

#endif
