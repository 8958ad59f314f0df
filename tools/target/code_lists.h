/*
 * The lists of generated code that a process keeps in its own memory: that of GDB's JIT interface, and that of libgcc's
 * __register_frame. The process may be changing them, or may have damaged them, so nothing in them is trusted.
 */
#ifndef FUW_TARGET_CODE_LISTS_H
#define FUW_TARGET_CODE_LISTS_H

#include "core/cfi/cfi.h"
#include "recording/recording.h"

#include <fastunwind-snapshot.h>

/* A copy of an .eh_frame. */
struct listed_frames {
	struct section bytes;
	uint64_t hash;
};

struct listed_function {
	uint64_t start, end;
	size_t item; /* a position among the frames, or in the text of the names */
};

typedef RECORDED(struct listed_function) listed_functions;

/* A zeroed one is empty. */
struct code_lists {
	RECORDED(struct listed_frames) frames;
	listed_functions described, named;
	RECORDED(char) names;

	/* While they are read. */
	fuw_memory_reader *read;
	void *read_arg;
	uint16_t elf_machine;
	size_t spent; /* bytes, against a limit */
	struct index seen;
};

/* Empties them. Then add each list, and sort. */
void code_lists_start(struct code_lists *lists, uint16_t elf_machine, fuw_memory_reader *read, void *read_arg);

/* By the address of __jit_debug_descriptor. */
void code_lists_add_gdb(struct code_lists *lists, uint64_t descriptor);

/* By libgcc's variables. Its library is mostly stripped, so this takes any memory that includes them. */
void code_lists_add_libgcc(struct code_lists *lists, uint64_t address, uint64_t size);

void code_lists_sort(struct code_lists *lists);

/* NULL if there is none. */
const struct listed_function *listed_function_at(const listed_functions *functions, uint64_t address);

void code_lists_free(struct code_lists *lists);

#endif
