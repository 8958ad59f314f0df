/*
 * Catches what a notice refers to while that is still there: a mapped file, and a new program's command line. The
 * converter may come to the notice only after the process has ended.
 */
#ifndef FUW_SOURCES_PERF_CATCH_H
#define FUW_SOURCES_PERF_CATCH_H

#include "common/index.h"
#include "sources/event.h"

#include <limits.h>

enum { AWAITED_PROGRAMS = 256 };

struct awaited_program {
	pid_t pid; /* 0 in a free place */
	char name[16];
};

/* A zeroed one is ready. */
struct catcher {
	struct index seen_files;
	_Atomic int open_count;
	struct awaited_program awaited[AWAITED_PROGRAMS];
	char command[PATH_MAX];
};

/* For an event as it leaves its ring. An EVENT_MAP may get a descriptor, and a name that lasts until the next call. */
void catch_notice(struct catcher *catcher, struct event *event);

/* Gives the event's file, if it has one, to the catalog. Another thread may do this. */
void catch_hand_over(struct catcher *catcher, const struct event *event, struct catalog *catalog);

void catcher_free(struct catcher *catcher);

#endif
