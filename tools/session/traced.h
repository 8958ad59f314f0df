/* The processes that have announced themselves to a session, and the memory that they share with it. */
#ifndef FUW_SESSION_TRACED_H
#define FUW_SESSION_TRACED_H

#include "preload/common/protocol.h"
#include "session/session.h"

struct tracee {
	struct traced traced;
	int area_fd;
};

struct tracees {
	struct session *session;
	struct recording *recording;
	RECORDED(struct tracee) processes;
	RECORDED(struct family *) families;
	size_t kept; /* processes left by the last sweep */
};

/* Takes over the descriptors, of which -1 is none. */
void tracees_add(struct tracees *tracees, pid_t pid, const struct request *request, int area_fd, int store_fd);

/* Collects the processes that have ended, and frees their memory. No request may be waiting. */
void tracees_sweep(struct tracees *tracees);

/* Collects them all and lets go of them. Gives how many are still running. */
size_t tracees_finish(struct tracees *tracees);

#endif
