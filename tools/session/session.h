/* Makes one recording: of a command and all the processes that it starts, or of a process that is running already. */
#ifndef FUW_SESSION_SESSION_H
#define FUW_SESSION_SESSION_H

#include "session/traced.h"

/* From serve. */
enum { SESSION_DONE = -2 };

struct session {
	enum recording_kind kind;
	uint64_t period_ns;
	char **argv;		       /* the command, or NULL */
	pid_t pid;		       /* without a command: the process to attach to */
	const char *library;	       /* as launch_preload() takes it, or NULL. Pass it settings with setenv(). */
	const char *output;	       /* NULL: fastunwind-KIND-PID.rec in the current folder */
	uint64_t duration_ns;	       /* 0 for no limit */
	uint64_t snapshot_interval_ns; /* 0 for none */
	bool follow;		       /* go on until the command's descendants have ended too */
	bool makes_own_processes;      /* the session adds none to the recording */
	const struct suppressions *suppressions; /* may be NULL */

	/* Hooks, all optional, and called on the main thread. */

	/* For the command's process just before its exec, or for pid. False abandons the session. */
	bool (*attach)(void *arg, pid_t pid);
	/* After each wake-up, and once at the end. Gives the milliseconds until the next, -1, or SESSION_DONE. */
	int (*serve)(void *arg);
	int source_fd; /* if above 0, a wake-up follows when it is readable */
	/* A process has announced itself. */
	void (*joined)(void *arg, struct traced *traced);
	/* A process has ended, and another waits in live_await_command(). It may come several times before collect. */
	void (*ended)(void *arg, struct traced *traced);
	/* Before a snapshot. The next two then run in a fork of this process. */
	void (*before_snapshot)(void *arg);
	/* Adds the entries and notes of one process. */
	void (*collect)(void *arg, struct recording *recording, struct traced *traced);
	/* Last for each recording, to add what belongs to no single process. */
	void (*complete)(void *arg, struct recording *recording);
	void *arg;

	/* For the hooks. */
	struct recording *recording;
	struct catalog *catalog;
	void *common;		   /* what live_common() gives */
	int64_t start_ns;	   /* by CLOCK_MONOTONIC */
	_Atomic pid_t held_thread; /* the thread that is waiting for us to compile its tables, or 0 */
	bool is_snapshot;	   /* this is the fork that writes one */
	uint32_t snapshot_wishes;  /* from session_ask_with(); 0 for a snapshot by the interval */

	/* Results. The first two are set before complete. */
	size_t untraced;      /* processes and programs that were not traced; a note says why */
	size_t left_running;  /* traced processes */
	struct totals totals; /* after suppression */

	struct service *service; /* private */
};

/* Whether a helper can be loaded into the command. It prints nothing. */
bool session_can_preload(char *const *argv);

/*
 * Runs the command, resolves names, writes the recording, and prints the summary and the next command to type.
 * Gives the status to exit with, unless a signal ended the command: that ends this process too.
 */
int session_run(struct session *session);

/* For serve and before_snapshot: collects the processes that have ended, and visits the others. */
void session_visit(struct session *session, void (*visit)(void *arg, struct traced *traced), void *arg);

/*
 * Has the session that traces this process, or that is this process, write its recording so far to OUTPUT.1, OUTPUT.2
 * and so on. Prints that path, and the summary to standard error. Gives the status to exit with.
 */
int session_ask_with(pid_t pid, uint32_t wishes);

static inline int session_ask(pid_t pid)
{
	return session_ask_with(pid, 0);
}

#endif
