/* The sockets that the helpers report to. Requests are taken in the order in which their senders connected. */
#ifndef FUW_SESSION_SERVER_H
#define FUW_SESSION_SERVER_H

#include "preload/common/protocol.h"
#include "recording/recording.h"

#include <poll.h>

struct received {
	struct helper_request request;
	char text[PATH_MAX];
	size_t text_size;
	pid_t pid;
	int connection;	      /* stays the server's, unless it is taken */
	int fds[REQUEST_FDS]; /* -1 is none; those that are left are closed by the next server_receive() */
};

struct server {
	struct session_key key;
	RECORDED(struct pollfd) fds; /* a listener for each kind of address, then the connections */
	struct received latest;
};

/* Fills in the name of the socket that the command with this process id has. */
void server_name(struct session_key *key, pid_t pid);

/* A failure is reported with message(). */
bool server_open(struct server *server);

/* Never waits. NULL when no request is there. */
struct received *server_receive(struct server *server);

/* Gives the connection of the latest request, for the caller to close. */
int server_take_connection(struct server *server);

static inline int take_fd(int *fd)
{
	const int taken = *fd;

	*fd = -1;
	return taken;
}

/* Refuses new connections. Those in the queue can still be received. */
void server_stop_listening(struct server *server);

/* In a fork of the command, this leaves the sockets to the parent. */
void server_close(struct server *server);

#endif
