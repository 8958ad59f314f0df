/* A running process, and on request its descendants. */
#ifndef FUW_STACK_DESCENDANTS_H
#define FUW_STACK_DESCENDANTS_H

#include "stack/survey.h"

struct survey_list {
	struct survey *surveys; /* each process is followed by its descendants */
	size_t count;
	bool lacks_any; /* a descendant that still runs could not be read */
};

/* Fills in a zeroed one, which stays empty if the process itself cannot be read. Failures go to message(). */
void survey_processes(struct survey_list *list, pid_t id, bool takes_children, struct catalog *catalog);
void survey_list_free(struct survey_list *list);

#endif
