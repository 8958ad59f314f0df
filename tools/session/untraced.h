/* Finds out which processes and programs of a command were not traced, and says why. */
#ifndef FUW_SESSION_UNTRACED_H
#define FUW_SESSION_UNTRACED_H

#include "preload/common/protocol.h"
#include "recording/recording.h"

/* A program that was started with our helper, and so should join. */
struct expected_program {
	int32_t pid;
	int64_t time_ns;
	char *path;
};

/* Set the recording, and zero the rest. */
struct untraced {
	/* Gets the notes. With NULL, there is a message for each program from which the helper had to be taken. */
	struct recording *recording;
	size_t count;
	RECORDED(struct expected_program) expected;
	RECORDED(int64_t) latest_joins;
	struct index join_index, said;
};

/* The pid is the one that the process knows. */
void untraced_note_join(struct untraced *untraced, int32_t pid);

/* Counts one, with a note. */
void untraced_add(struct untraced *untraced, const char *note);

/* For a process that could not join, with an errno value. */
void untraced_add_failure(struct untraced *untraced, pid_t pid, const char *command, int error);

void untraced_add_child(struct untraced *untraced, const struct stored_child *child, const char *path);

/* Counts the programs that never joined, and frees all but the count. */
void untraced_finish(struct untraced *untraced);

#endif
