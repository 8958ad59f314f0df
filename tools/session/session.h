/* Runs a command with a preloaded library, and makes one recording of it and of all the processes that it starts. */
#ifndef FUW_SESSION_SESSION_H
#define FUW_SESSION_SESSION_H

#include "recording/recording.h"

/* One program in one process, as it called live_open(). */
struct traced {
	pid_t pid;
	uint32_t process; /* for recorded_entry */
	bool running;	  /* then the area is still changing */
	const void *area; /* the program can write anything here: check what is used as a position or a length */
	size_t area_size;
	struct family *family; /* private */
};

struct session {
	enum recording_kind kind;
	uint64_t period_ns;
	char **argv;				 /* the command */
	const char *library;			 /* as launch_preload() takes it. Pass it settings with setenv(). */
	const char *output;			 /* NULL: fastunwind-KIND-PID.rec in the current folder */
	const struct suppressions *suppressions; /* may be NULL */
	/* Adds the entries and notes of one process. For session_ask() it runs in a fork of this process. */
	void (*collect)(void *arg, struct recording *recording, struct traced *traced);
	/* Optional. Called when a process has announced itself. */
	void (*started)(void *arg, pid_t pid, uint32_t process);
	/* Optional. Called last for each recording, to add what belongs to no single process. */
	void (*complete)(void *arg, struct recording *recording);
	void *arg;
	_Atomic pid_t held_thread; /* the thread that is waiting for us to compile its tables, or 0 */
	struct totals totals;	   /* result, after suppression */
};

/* For collect: the recording's stack for an id from live_stack(). An id that makes no sense gives 0. */
uint32_t traced_stack(struct traced *traced, struct recording *recording, uint32_t id);

/* For collect: every id of this process is below this. Reading the area beyond what was used takes memory. */
uint32_t traced_stack_end(const struct traced *traced);

/*
 * Runs the command, resolves names, writes the recording, and prints the summary and the next command to type.
 * Gives the status to exit with, unless a signal ended the command: that ends this process too.
 */
int session_run(struct session *session);

/*
 * Has the session that traces this process, or that is this process, write its recording so far to OUTPUT.1, OUTPUT.2
 * and so on. Prints that path, and the summary to standard error. Gives the status to exit with.
 */
int session_ask(pid_t pid);

#endif
