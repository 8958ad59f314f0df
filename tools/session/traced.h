/* One program in one process, as it called live_join(). */
#ifndef FUW_SESSION_TRACED_H
#define FUW_SESSION_TRACED_H

#include "recording/recording.h"
#include "session/view.h"

#include <sys/types.h>

/* It stays at one address until it has been collected. */
struct traced {
	pid_t pid; /* in our namespace */
	char *command;
	uint32_t process; /* for recorded_entry */
	struct target *target;
	bool running;	 /* then the area is still changing */
	bool has_execed; /* it ended by going on to another program */
	int wait_status; /* of the command itself, once it has ended; otherwise -1 */
	/* It moves between two hooks. The program can write anything here: check what is used as a position. */
	const void *area;
	size_t area_size; /* as far as the process has reached, or a little more */
	void *own;	  /* for the tool */

	/* Private. */
	struct view view;
	struct family *family;
};

/* The recording's stack for an id from live_stack(). An id that makes no sense gives 0. */
uint32_t traced_stack(struct traced *traced, struct recording *recording, uint32_t id);

/* Every id of this process is below this. Reading the area beyond what was used takes memory. */
uint32_t traced_stack_end(const struct traced *traced);

/* Writes into the area of a running process. */
static inline bool traced_write(const struct traced *traced, size_t offset, const void *bytes, size_t size)
{
	return view_write(&traced->view, offset, bytes, size);
}

#endif
