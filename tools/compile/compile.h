/* The table compiler, as other commands call it. Every call is thread-safe. */
#ifndef FUW_COMPILE_COMPILE_H
#define FUW_COMPILE_COMPILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum compile_result {
	COMPILE_DONE,
	COMPILE_UP_TO_DATE,
	COMPILE_SKIPPED, /* not a program or shared library of a machine that we know, or without unwind data */
	COMPILE_FAILED	 /* unreadable or damaged, or the table could not be written */
};

struct compile_options {
	const char *sysroot; /* where debug files are looked for; NULL for / */
	bool force;	     /* rebuild a table that is up to date */
	bool quiet_skips;    /* no message() for COMPILE_SKIPPED */
	bool quiet_errors;   /* no message() for an input that gives COMPILE_FAILED */
};

struct compiled_table {
	uint8_t *data; /* from malloc(), for the caller to free */
	size_t size;
	uint64_t unwind_bytes;				  /* .eh_frame and its header */
	uint64_t cfi_bytes, derived_bytes, unknown_bytes; /* of code, by where its rules come from */
};

/* Compiles an ELF file in memory. options may be NULL, here and below. table->data is set only by COMPILE_DONE. */
enum compile_result compile_file(const char *path, const struct compile_options *options, struct compiled_table *table);

/* Writes FOLDER/IDENTITY.fuw unless that is up to date. The folder must exist: see make_folders(). */
enum compile_result compile_into_folder(const char *path, const char *folder, const struct compile_options *options);

struct path_list {
	char **paths;
	size_t count, capacity;
};

/*
 * Appends the loader and every library that it would load for this file, without running anything. Gives false if
 * one was not found, which it reports unless quiet; the others are still listed. sysroot may be NULL.
 */
bool list_dependencies(const char *path, const char *sysroot, bool quiet, struct path_list *list);

void path_list_free(struct path_list *list);

#endif
