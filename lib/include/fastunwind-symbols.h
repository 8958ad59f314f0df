/*
 * libfastunwind-symbols: functions, files, lines and inlined calls for addresses. See fuw_symbolize(3).
 *
 * Every call may allocate and block, so none is signal-safe. Threads may share a symbolizer. As in fastunwind.h, no
 * call changes errno, failures are negative errno values, and a struct that starts with `size` is zeroed first.
 * In place of a symbolizer, every call takes NULL for one that the library keeps.
 */
#ifndef FASTUNWIND_SYMBOLS_H
#define FASTUNWIND_SYMBOLS_H

#include "fastunwind.h"

#ifdef __cplusplus
extern "C" {
#endif

struct fuw_symbolizer;

enum fuw_symbolizer_option {
	FUW_SYMBOLIZER_NAMES_ONLY = 1, /* read symbol tables alone: no files, lines or inlined calls */
	FUW_SYMBOLIZER_NO_DEMANGLE = 2
};

/* Gets one line that names a file and what is wrong with it. It must not call the symbolizer. */
typedef void fuw_warning_handler(void *arg, const char *message);

struct fuw_symbolizer_config {
	size_t size;
	const char *const *debug_dirs; /* searched for debug files, before /usr/lib/debug */
	size_t debug_dir_count;
	const char *sysroot;	   /* NULL, or the folder that stands for the modules' root */
	fuw_warning_handler *warn; /* NULL: warnings go to standard error */
	void *warn_arg;
	uint64_t options; /* enum fuw_symbolizer_option bits */
};

/* config may be NULL. Its strings are copied. */
FUW_API int fuw_symbolizer_create(const struct fuw_symbolizer_config *config, struct fuw_symbolizer **symbolizer);
FUW_API void fuw_symbolizer_destroy(struct fuw_symbolizer *symbolizer);

/* One function at an address. Only the library makes these. What is not known is NULL or 0. */
struct fuw_symbol {
	const struct fuw_symbol *inlined_into; /* NULL for the function that owns the stack frame */
	const char *function;
	const char *file;
	uint32_t line, column;
	const char *module; /* its path; NULL for registered code and for an address outside every module */
	uint64_t offset;    /* the address as given: in the ELF file, in the registered code, or else in the process */
};

/* An address in an ELF file. */
struct fuw_location {
	size_t size;
	const char *module; /* its path */
	uint64_t offset;
	const uint8_t *build_id; /* NULL, or the build id that the file must have */
	size_t build_id_size;
	const void *image; /* NULL, or the file's bytes, which are copied and stand in for the path */
	size_t image_size;
};

/*
 * Each stores the innermost function in *symbol. flags are the frame's enum fuw_frame_flag bits: without
 * FUW_FRAME_INTERRUPTED the address is a return address, looked up one byte back. An address that has no name is no
 * failure. Failures store NULL: -ENOENT (no such file), -ESTALE (another build), -ENOEXEC (not ELF), -ENOMEM, -EINVAL.
 */
FUW_API int fuw_symbolize(struct fuw_symbolizer *symbolizer, const void *pc, uint32_t flags,
			  struct fuw_symbol **symbol);
FUW_API int fuw_symbolize_location(struct fuw_symbolizer *symbolizer, const struct fuw_location *location,
				   uint32_t flags, struct fuw_symbol **symbol);

/* Frees the whole chain. Its strings last until then, or until the symbolizer is destroyed if that comes first. */
FUW_API void fuw_symbol_free(struct fuw_symbol *symbol);

/* Writes a trace of this process for people to read. */
FUW_API int fuw_print_trace(struct fuw_symbolizer *symbolizer, int fd, const struct fuw_trace *trace);

/* Likewise for return addresses, as fuw_backtrace() and fuw_depot_get() give them. */
FUW_API int fuw_print_addresses(struct fuw_symbolizer *symbolizer, int fd, void *const *pcs, size_t count);

/* Likewise for the caller's stack. */
FUW_API int fuw_print_stack(int fd);

/* ---- A depot as a recording. See fuw_write_recording(3). ---- */

enum fuw_recording_kind { FUW_RECORDING_HEAP = 1, FUW_RECORDING_CPU = 2, FUW_RECORDING_WALL = 3 };

/* What was counted for one stack. Only the library makes these. */
struct fuw_weight {
	uint64_t count;			 /* samples, or allocations */
	uint64_t bytes;			 /* this and the next two are for a heap alone */
	uint64_t live_count, live_bytes; /* not yet freed */
	uint32_t stop;			 /* enum fuw_stop; preset by whether the last frame starts a thread */
};

/* Fills in the figures, which start as 0. A stack with none is left out. Id 0 stands for stacks that found no room. */
typedef void fuw_weigher(void *arg, uint32_t id, struct fuw_weight *weight);

struct fuw_recording_config {
	size_t size;
	uint32_t kind;	      /* enum fuw_recording_kind */
	uint32_t first_flags; /* FUW_FRAME_INTERRUPTED for stacks from fuw_backtrace_context(), or else 0 */
	uint64_t period_ns;   /* what one sample stands for; 0 for a heap */
	fuw_weigher *weigh;
	void *weigh_arg;
};

/* Writes the depot's stacks, with their names and weights, to a file that `fastunwind report` opens. */
FUW_API int fuw_write_recording(struct fuw_symbolizer *symbolizer, const char *path, const struct fuw_depot *depot,
				const struct fuw_recording_config *config);

#ifdef __cplusplus
}
#endif
#endif
