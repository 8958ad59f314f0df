/* A session's socket: takes the requests of traced processes, in the order in which they connected. */
#ifndef FUW_SESSION_SERVER_H
#define FUW_SESSION_SERVER_H

#include "preload/common/protocol.h"
#include "recording/recording.h"

#include <poll.h>

struct received {
	struct request request;
	pid_t pid;
	int connection; /* for the answer; stays the server's */
	int fds[2];	/* for the taker to close; -1 is none */
};

struct server {
	struct session_key key;
	RECORDED(struct pollfd) fds; /* the listener, then the connections */
};

/* Fills in the name of the socket that a session with this process id has. */
void server_name(struct session_key *key, pid_t pid);

/* A failure is reported with message(). */
bool server_open(struct server *server);

/* Never waits. False when no request is there. */
bool server_receive(struct server *server, struct received *received);

void server_close(struct server *server);

#endif
