/*
 * The source that looks at the converter's processes in /proc. A signal would end a thread's wait, so the stacks of
 * waiting threads are read from outside. Where nothing else can sample, it also stops running threads.
 */
#ifndef FUW_SOURCES_PROC_WATCH_H
#define FUW_SOURCES_PROC_WATCH_H

#include "sources/convert/converter.h"

struct watch_config {
	struct converter *converter;
	bool tells_waits;
	bool tells_threads;		  /* as they begin and end */
	bool stops_threads;		  /* and tells of exec, and of `ancestor` and its descendants */
	pid_t ancestor;			  /* may be this process, which is left out */
	const _Atomic pid_t *held_thread; /* it waits for us, which is no part of the profile */
};

struct watch;

struct watch *watch_create(const struct watch_config *config);
void watch_destroy(struct watch *watch);

/* Has the next look tell of every wait again. */
void watch_forget_waits(struct watch *watch);

/* Looks at every thread once. Gives how long to leave it, so that looking takes a small share of one CPU. */
int64_t watch_look(struct watch *watch);

#endif
