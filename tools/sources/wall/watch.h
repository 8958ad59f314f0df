/*
 * The half of a wall-clock profile that is taken from outside. A signal would end a thread's wait, so a thread of this
 * process looks at every traced thread in /proc, once a period. Running threads still sample themselves.
 */
#ifndef FUW_SOURCES_WALL_WATCH_H
#define FUW_SOURCES_WALL_WATCH_H

#include "session/session.h"

/* There may be only one at a time. */
struct watch *watch_create(const struct session *session, size_t depth);
void watch_destroy(struct watch *watch);

/* A process that was watched before has called exec. */
void watch_process(struct watch *watch, pid_t pid, uint32_t process);

/* Ends the watch. Adds the waits, and the time in which threads ran without taking a sample. */
void watch_complete(struct watch *watch, struct recording *recording);

#endif
