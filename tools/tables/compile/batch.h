/* Compiling many files on all cores, with progress and totals. */
#ifndef FUW_TABLES_COMPILE_BATCH_H
#define FUW_TABLES_COMPILE_BATCH_H

#include "tables/compile/compile.h"

struct batch_options {
	const char *folder, *file; /* where tables go: one of them is NULL */
	const char *sysroot;
	bool with_dependencies, force;
};

struct job {
	char *path;
	bool is_named;	/* by the user, so that skipping it is a failure */
	bool is_listed; /* reported even if it is up to date */
	bool is_finished;
	enum compile_result result;
	struct compiled_table figures;
	char *table_path;
};

struct jobs {
	struct job *items;
	size_t count, capacity;
	size_t failures; /* to list a folder or to find a library */
	bool has_folder;
};

/* One job for each distinct file among the inputs, in their folders and, if wanted, among their libraries. */
void gather_jobs(char *const *inputs, size_t count, const struct batch_options *options, struct jobs *jobs);

/* False if anything failed. */
bool compile_batch(char *const *inputs, size_t count, const struct batch_options *options);

#endif
