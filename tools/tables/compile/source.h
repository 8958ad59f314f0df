/* A program or shared library as the compiler's input: the checked file, and the functions that have CFI. */
#ifndef FUW_TABLES_COMPILE_SOURCE_H
#define FUW_TABLES_COMPILE_SOURCE_H

#include "core/image/image.h"
#include "symbols/elf_file.h"
#include "tables/compile/compile.h"
#include "tables/derive/derive.h"

struct source_function {
	struct cfi_function fde;
	const struct cfi *cfi;
	uint64_t end; /* the FDE's, or less where the next one starts sooner */
};

struct source {
	const char *path;
	const struct compile_options *options;
	struct elf_file *file;
	struct image image;
	struct identity identity;
	struct cfi eh_frame; /* frames.size is 0 when there is none */
	uint64_t unwind_bytes;

	/* Set by source_find_debug_frame(). */
	struct elf_file *debug_frame_file; /* NULL, file, or its separate debug file */

	/* Set by source_read_go(). */
	struct derivation go;

	/* Set by source_read_functions(). */
	struct cfi debug_frame;
	struct cfi_index_entry *eh_frame_index, *debug_frame_index;
	struct source_function *functions; /* sorted and disjoint */
	size_t function_count, damaged_count;
};

/* Gives COMPILE_DONE, or reports as the options say. Close the source either way. */
enum compile_result source_open(struct source *source, const char *path, const struct compile_options *options);
enum compile_result source_copy(struct source *source, const char *name, struct bytes bytes,
				const struct compile_options *options);
void source_close(struct source *source);

/* Reports "PATH CAUSE" unless the options forbid it, and gives the result. */
enum compile_result source_refuse(const struct source *source, enum compile_result result, const char *cause);

void source_find_debug_frame(struct source *source);

void source_read_go(struct source *source);

/* Whether any of Go's rows lies in the range. */
bool source_has_go_in(const struct source *source, uint64_t start, uint64_t end);

/* Takes from .debug_frame, if that was found, what .eh_frame lacks. Leaves out Go's functions, if they were read. */
void source_read_functions(struct source *source);

/* The position of the first function that ends after the address, or function_count. */
size_t source_function_after(const struct source *source, uint64_t address);

#endif
