/*
 * libfastunwind: exact stacks, from any thread and any signal handler. See fastunwind(3).
 *
 * No set-up call is needed. No call changes errno; failures are negative errno values. A struct that starts with
 * `size` can grow: zero it and set `size` to its sizeof. Calls are signal-safe unless marked "May block".
 */
#ifndef FASTUNWIND_H
#define FASTUNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define FUW_VERSION_MAJOR 1
#define FUW_VERSION_MINOR 1
#define FUW_VERSION_PATCH 0

/* noplt: lazy binding would run the loader, and take kilobytes of stack, in the first handler that calls us. */
#if defined(__has_attribute)
#if __has_attribute(noplt)
#define FUW_API __attribute__((visibility("default"), noplt))
#endif
#endif
#ifndef FUW_API
#define FUW_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Capturing ---- */

/* Stores at most max addresses and gives their number. pcs[0] is the return address in the caller. */
FUW_API size_t fuw_backtrace(void **pcs, size_t max);

/* pcs[0] is the pc of the ucontext_t. It may be another thread's, while that thread stands still. */
FUW_API size_t fuw_backtrace_context(const void *ucontext, void **pcs, size_t max);

enum fuw_stop {
	FUW_STOP_COMPLETE = 0,	   /* the last frame is the first of its thread or fiber */
	FUW_STOP_FULL = 1,	   /* there are more frames than max */
	FUW_STOP_NO_RULE = 2,	   /* the last frame is in a module that has no unwind data for it */
	FUW_STOP_UNKNOWN_CODE = 3, /* the last frame is outside every module and registered range */
	FUW_STOP_UNREADABLE = 4,   /* the caller's frame would lie in memory that cannot be read */
	FUW_STOP_BAD_STACK = 5,	   /* the caller's frame would not lie above the last: the stack is damaged */
	FUW_STOP_BAD_RULE = 6	   /* the unwind data is damaged, or needs a register whose value is lost */
};

enum fuw_frame_flag {
	FUW_FRAME_INTERRUPTED = 1, /* the pc is the next instruction to run, not a return address */
	FUW_FRAME_SIGNAL = 2,	   /* the trampoline that a signal handler returns to */
	FUW_FRAME_DERIVED = 4,	   /* its caller was found by a rule derived from machine code */
	FUW_FRAME_FALLBACK = 8	   /* found by the checked fallback: callers just before it may be missing */
};

enum fuw_option {
	FUW_OPTION_HASH = 1,	   /* fill in hash */
	FUW_OPTION_NO_FALLBACK = 2 /* stop at code outside every module and registered range */
};

/* The request and the result of a full-form capture. */
struct fuw_trace {
	size_t size;
	void **pcs;	     /* room for max addresses */
	uintptr_t *sps;	     /* NULL, or room for each frame's stack pointer */
	uint8_t *flags;	     /* NULL, or room for each frame's enum fuw_frame_flag bits */
	size_t max;	     /* the length of those arrays */
	size_t skip;	     /* innermost frames to leave out */
	const void *context; /* NULL, or the ucontext_t to start from */
	uint32_t options;    /* enum fuw_option bits */
	uint32_t stop;	     /* result: enum fuw_stop */
	size_t count;	     /* result: frames stored */
	uint64_t hash;	     /* result: XXH3-64 of the addresses stored */
};

/* Gives 0, or -EINVAL for a struct that it does not understand. */
FUW_API int fuw_capture(struct fuw_trace *trace);

/* A short fixed word for an enum fuw_stop, such as "complete" or "no-rule". */
FUW_API const char *fuw_stop_name(uint32_t stop);

/* ---- Other threads ---- */

/* Gives the number of addresses, or -ESRCH (no such thread), -ETIMEDOUT (no answer) or -EBUSY (signal taken). */
FUW_API ssize_t fuw_backtrace_thread(pid_t tid, void **pcs, size_t max, int timeout_ms);

/* count is what fuw_backtrace_thread() gave. A result other than 0 ends the visit and is passed on. */
typedef int fuw_thread_visitor(void *arg, pid_t tid, void *const *pcs, ssize_t count);

/* Captures every thread of the process in turn, into pcs. The timeout is for each thread. */
FUW_API int fuw_backtrace_threads(void **pcs, size_t max, int timeout_ms, fuw_thread_visitor *visit, void *arg);

/* Chooses the signal that interrupts other threads. */
FUW_API int fuw_set_thread_signal(int signo);

/* ---- Stack ids ---- */

struct fuw_depot;

/* Gives NULL when bytes is too small or cannot be mapped. */
FUW_API struct fuw_depot *fuw_depot_create(size_t bytes);
FUW_API void fuw_depot_destroy(struct fuw_depot *depot);

/* Each gives the id of a stack, or 0 when the depot is full. */
FUW_API uint32_t fuw_depot_capture(struct fuw_depot *depot, size_t max);
FUW_API uint32_t fuw_depot_put(struct fuw_depot *depot, void *const *pcs, size_t count);

/* Stores at most max addresses of that stack, innermost first, and gives their number. */
FUW_API size_t fuw_depot_get(const struct fuw_depot *depot, uint32_t id, void **pcs, size_t max);

/* Lists the stacks: gives the lowest id above `after`, or 0. */
FUW_API uint32_t fuw_depot_next(const struct fuw_depot *depot, uint32_t after);

/* The bytes in use, out of those given at creation. */
FUW_API size_t fuw_depot_used(const struct fuw_depot *depot);

/* ---- Raw traces and crash reports ---- */

/* Writes a captured trace as text that `fastunwind symbolize` resolves. See fastunwind-trace(5). */
FUW_API int fuw_write_trace(int fd, const struct fuw_trace *trace);

/* May block. From now on a fatal signal writes a raw crash report to fd. Covers this thread's stack overflow. */
FUW_API int fuw_crash_install(int fd);

/* May block. Covers the calling thread's stack overflow too. */
FUW_API int fuw_crash_install_thread(void);

/* ---- Modules and their tables ---- */

enum fuw_table_state {
	FUW_TABLE_NONE = 0,	/* no table file was found: captures read .eh_frame */
	FUW_TABLE_EMBEDDED = 1, /* uses the table inside the module */
	FUW_TABLE_FILE = 2,	/* uses the table at table_path */
	FUW_TABLE_UNSEEN = 3,	/* loaded since the last fuw_refresh() */
	FUW_TABLE_UNREADABLE = 4,
	FUW_TABLE_DAMAGED = 5,
	FUW_TABLE_STALE = 6,   /* made for another build */
	FUW_TABLE_FOREIGN = 7, /* made for another machine, or not a table */
	FUW_TABLE_NEWER = 8    /* made by a later version of fastunwind */
};

enum { FUW_BUILD_ID_MAX = 64, FUW_CODE_NAME_MAX = 128 };

struct fuw_module {
	size_t size;
	const char *path;	/* valid while the module is loaded; NULL for registered code */
	const char *table_path; /* the table file that table_state is about, or NULL */
	uintptr_t start, end;
	uintptr_t bias;	      /* an address minus this is the address in the ELF file, or the offset in the code */
	uint32_t table_state; /* enum fuw_table_state */
	uint32_t build_id_size;
	uint8_t build_id[FUW_BUILD_ID_MAX];
	char code_name[FUW_CODE_NAME_MAX]; /* for registered code */
};

/* Describes the module or the registered code that holds address. Gives 0 or -ENOENT. */
FUW_API int fuw_module_find(const void *address, struct fuw_module *module);

/* A result other than 0 ends the visit and is passed on. */
typedef int fuw_module_visitor(void *arg, const struct fuw_module *module);

/* May block. Visits every loaded module. */
FUW_API int fuw_module_visit(fuw_module_visitor *visit, void *arg);

/* What an enum fuw_table_state means, in a few words. */
FUW_API const char *fuw_table_state_name(uint32_t state);

/* May block. Loads the table files of modules that have none yet. Gives how many it loaded. */
FUW_API int fuw_refresh(void);

/* ---- Generated code and fibers ---- */

struct fuw_code {
	size_t size;
	const void *start;
	size_t length;
	const void *eh_frame; /* NULL: the code keeps a frame pointer */
	size_t eh_frame_size;
	const char *name; /* may be NULL */
};

/* May block. The name and the unwind data are copied. */
FUW_API int fuw_code_register(const struct fuw_code *code);
FUW_API int fuw_code_unregister(const void *start);

/* May block. All of the range must stay readable until it is unregistered. */
FUW_API int fuw_stack_register(const void *start, size_t length);
FUW_API int fuw_stack_unregister(const void *start);

/* ---- Readable memory ---- */

FUW_API bool fuw_readable(const void *address, size_t length);

/* Lets answers about pages outlive a capture. The host must then report every change with the next call. */
FUW_API int fuw_page_cache_enable(bool enable);
FUW_API void fuw_page_cache_flush(const void *address, size_t length);

#ifdef __cplusplus
}
#endif
#endif
