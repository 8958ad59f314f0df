/* Starts a command with a helper, and answers the helper in each of its processes. `run` and sessions stand on it. */
#ifndef FUW_SESSION_SERVICE_H
#define FUW_SESSION_SERVICE_H

#include "launch/launch.h"
#include "session/family.h"
#include "session/server.h"

/* A process that waits for its tables before it starts. */
struct waiter {
	uint64_t family;
	int connection;
	int64_t report_ns; /* when to say what it waits for */
	const char *reported;
};

/* Set the command in the launch, the recording in `untraced` and the fields below them, and zero the rest. */
struct service {
	struct launch launch;
	struct untraced untraced;
	struct catalog *catalog;
	bool compiles_tables;
	/* Optional: a process has joined; it has ended, or the service has. */
	void (*joined)(void *arg, struct traced *traced);
	void (*collect)(void *arg, struct traced *traced);
	void (*ended)(void *arg, struct traced *traced); /* optional: see struct session */
	/* Takes the requests that the service does not know. */
	void (*answer)(void *arg, struct received *received);
	void *arg;
	_Atomic pid_t *held_thread; /* optional: gets the thread that waits for its tables, or 0 */

	struct server server;
	void *common; /* what live_common() gives */
	RECORDED(struct traced *) processes;

	/* Private. */
	RECORDED(struct family *) families;
	struct waiter waiter;
	size_t kept; /* processes left by the last sweep */
	int common_fd;
};

/* Holds signals, and opens the sockets. Failures are reported with message(), as for the next. */
bool service_open(struct service *service);

/* The helper is as launch_preload() takes it, or NULL. The variable gets the key. kept_path: see launch_let_go(). */
bool service_start(struct service *service, const char *helper, const char *variable, const char *kept_path);

/* Waits for requests, another descriptor or the timeout, of which -1 is none, and serves. False as launch_wait(). */
bool service_wait(struct service *service, int other_fd, int timeout_ms);

/* Takes the requests that have come. */
void service_serve(struct service *service);

/* Collects the processes that have ended, and frees their memory. */
void service_sweep(struct service *service);

/* Brings a process's area up to date. */
void service_look_at(struct service *service, struct traced *traced);

/* Closes the sockets and collects all processes. Gives how many are still running. */
size_t service_finish(struct service *service);

#endif
