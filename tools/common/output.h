/* A file that replaces its old contents whole or not at all. Failures are reported with message(). */
#ifndef FUW_COMMON_OUTPUT_H
#define FUW_COMMON_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct output {
	FILE *stream;
	const char *path;
	char *target, *temporary; /* NULL when the path is a device or a pipe, which is written directly */
	struct output *next;
};

/* The struct must stay where it is until it is committed or abandoned. */
bool output_open(struct output *output, const char *path);

/* Closes the stream and, if every write succeeded, renames the temporary file. */
bool output_commit(struct output *output);

void output_abandon(struct output *output);

/* Like mkdir -p. The second reports nothing. */
bool make_folders(const char *path);
bool try_making_folders(const char *path);

bool is_folder(const char *path);

/* Whether output to the first path would replace the file at the second. */
bool would_replace(const char *output, const char *input);

#endif
