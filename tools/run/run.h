/* Runs a command and prints the crash reports of its processes. */
#ifndef FUW_RUN_RUN_H
#define FUW_RUN_RUN_H

#include <stdbool.h>
#include <stdio.h>

struct run_options {
	FILE *stream;
	const char *path; /* the stream's, or NULL for standard error */
	bool raw, json, full_names;
	bool threads; /* show the other threads too */
};

/* Ends as launch_finish() does. */
int run_and_report(char **argv, const struct run_options *options);

#endif
