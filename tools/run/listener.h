/* Receives raw crash reports from the processes of a command. See channel.h. */
#ifndef FUW_RUN_LISTENER_H
#define FUW_RUN_LISTENER_H

#include "run/channel.h"

#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

/* Further connections wait in the socket's queue. */
enum { LISTENER_CONNECTIONS = 32 };

struct connection {
	pid_t pid;
	char *bytes; /* the key, then the report */
	size_t length, capacity;
};

struct listener {
	/* Called with each report when its writer has closed the connection. */
	void (*receive)(void *arg, pid_t pid, const char *report, size_t length);
	void *arg;

	char *setting; /* the value for CHANNEL_VARIABLE */
	size_t count;  /* of connections */
	struct connection connections[LISTENER_CONNECTIONS];
	struct pollfd fds[1 + LISTENER_CONNECTIONS]; /* to be polled: the socket, then `count` connections */
};

/* Set `receive` and `arg` first, and zero the rest. A failure is reported with message(). */
bool listener_open(struct listener *listener);

/* Takes whatever has come, without waiting. */
void listener_serve(struct listener *listener);

/* Waits a moment for reports that are under way. */
void listener_close(struct listener *listener);

#endif
