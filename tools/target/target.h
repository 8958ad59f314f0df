/*
 * A target: one program in another process, running, ended or dumped. It holds the mappings as they are at one time,
 * and a source moves it on by telling it of each event, in the order of their times. It walks with a fuw_unwinder,
 * and opens each module when a walk first comes to it.
 */
#ifndef FUW_TARGET_TARGET_H
#define FUW_TARGET_TARGET_H

#include "target/catalog.h"

struct target;

struct mapping {
	uint64_t start, end, offset;
	uint64_t inode;	  /* 0 when unknown */
	const char *path; /* as the kernel gives it. NULL, "", "//anon" and words in brackets are no files. */
	bool is_code;	  /* executable, or not known not to be */
	uint8_t build_id_size;
	uint8_t build_id[FUW_BUILD_ID_MAX];

	/* For the target itself. */
	bool is_examined, is_placed;
	struct module_file *file; /* NULL unless it was examined and is a module's */
};

/* Each starts without mappings. The first is for a process of this machine, which may end at any time. */
struct target *target_open_process(struct catalog *catalog, pid_t pid);

/* For a core, or with a NULL reader for a process of which nothing is left. */
struct target *target_open_dump(struct catalog *catalog, pid_t pid, fuw_memory_reader *read, void *read_arg);

/* Of a dump: whose perf map and jitdump are trusted, besides root's. By default ours. */
void target_set_owner(struct target *target, uid_t user);

/* The child starts with the parent's mappings. For exec, close the target and open another. */
struct target *target_fork(struct target *parent, pid_t pid);

/* Frames that it gave to the recording still get their names. */
void target_close(struct target *target);

/* Replaces what it overlaps. Of a running process's code, it takes hold of the file at once. All is copied. */
void target_map(struct target *target, const struct mapping *mapping);
void target_unmap(struct target *target, uint64_t start, uint64_t end);

/* Takes the mappings from /proc; what has not changed costs little. False, with the old ones kept, if it has ended. */
bool target_read_mappings(struct target *target);

/* Takes this file for the one that is mapped at an address. Gives 0, -ESTALE (another build) or another failure. */
int target_give_file(struct target *target, uint64_t address, const char *path);

/* The time of the events that follow, by CLOCK_MONOTONIC. It tells which generated code was at an address. */
void target_set_time(struct target *target, uint64_t time_ns);

/* NULL if there is none. It is valid until the mappings change. */
const struct mapping *target_mapping_at(const struct target *target, uint64_t address);

/* Whether the memory of a process that we have read from is gone, as after exit or exec. */
bool target_has_ended(const struct target *target);

/* A fuw_memory_reader, whose argument is the target. */
size_t target_read(void *target, uint64_t address, void *buffer, size_t size);

/*
 * As fuw_unwinder_walk(). It never waits for a table. A snapshot without a reader is walked in its copy of the stack,
 * and only code is read from the process. For a thread that stands still, make target_read() the reader.
 */
void target_walk(struct target *target, const struct fuw_snapshot *snapshot, struct fuw_trace *trace);

enum patience { DO_NOT_WAIT, WAIT_FOR_TABLE };

/*
 * After any walk with flags: looks for the rules that it lacked or guessed, and compiles a table if need be. True if
 * the same walk may now do better.
 */
bool target_find_rules(struct target *target, const struct fuw_trace *trace, enum patience patience);

/* The module that is loaded at an address, or NULL. The address less the bias is the one in the file. */
struct module_file *target_module_at(struct target *target, uint64_t address, uint64_t *bias);

/* Fills in a frame for tools/symbolize for each one of a walk with flags. They last as long as the catalog. */
void target_describe(struct target *target, const struct fuw_trace *trace, struct stack_frame *frames);

/* An address within the code of a frame: a call may be its module's last instruction. */
static inline uint64_t address_inside(const void *pc, uint8_t flags)
{
	return (uintptr_t)pc - !(flags & (FUW_FRAME_INTERRUPTED | FUW_FRAME_SIGNAL));
}

#endif
