/* The table compiler, as other commands call it. Every call is thread-safe. */
#ifndef FUW_TABLES_COMPILE_COMPILE_H
#define FUW_TABLES_COMPILE_COMPILE_H

#include "core/image/image.h"
#include "tables/compile/paths.h"

enum compile_result {
	COMPILE_DONE,
	COMPILE_UP_TO_DATE,
	COMPILE_SKIPPED, /* not a program or shared library of a machine that we know, or without unwind data */
	COMPILE_FAILED	 /* unreadable or damaged, or the table could not be written */
};

struct compile_options {
	const char *sysroot; /* where debug files are looked for; NULL for / */
	bool force;	     /* rebuild a table that is up to date */
	bool needs_cfi;	     /* skip a file without .eh_frame and .debug_frame, though rules might be derived */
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

/* The same for a file's bytes. The name is for messages, and for finding its debug file. */
enum compile_result compile_bytes(const char *name, const void *bytes, size_t size,
				  const struct compile_options *options, struct compiled_table *table);

enum { GENERATED_SIZE_MAX = 16 << 20 };

/*
 * Derives a table, with the code's own addresses, for generated x86-64 code that starts at a function's entry and
 * whose callees pop no arguments. What the analysis does not explain gets the rule `elsewhere`, which may be all zero.
 * Gives COMPILE_SKIPPED, without a message, when there is no rule.
 */
enum compile_result compile_generated(struct section code, struct rule elsewhere, struct compiled_table *table);

/* Makes the table fit a build that differs only in that all of its code lies `shift` bytes higher. The size stays. */
void compiled_table_move(struct compiled_table *table, const struct identity *identity, int64_t shift);

/* Writes FOLDER/IDENTITY.fuw unless that is up to date. The folder must exist: see make_folders(). */
enum compile_result compile_into_folder(const char *path, const char *folder, const struct compile_options *options);

/* As that, or to `file` when folder is NULL. Gives the table's path, for free(), and its figures without its data. */
enum compile_result compile_and_write(const char *path, const char *folder, const char *file,
				      const struct compile_options *options, char **table_path,
				      struct compiled_table *figures);

/*
 * Appends the loader and every library that it would load for this file, without running anything. Gives false if
 * one was not found, which it reports unless quiet; the others are still listed. sysroot may be NULL.
 */
bool list_dependencies(const char *path, const char *sysroot, bool quiet, struct path_list *list);

#endif
