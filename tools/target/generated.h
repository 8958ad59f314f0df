/* The code that a target makes at run time: its names and its unwind data, from wherever its runtime puts them. */
#ifndef FUW_TARGET_GENERATED_H
#define FUW_TARGET_GENERATED_H

#include "symbols/jit_file.h"
#include "target/code_lists.h"
#include "target/hotspot.h"
#include "target/module_file.h"
#include "target/target.h"

/* A process's perf map and jitdump. The catalog keeps them, since frames are named after the process has ended. */
struct jit_files {
	struct jit_file *dump, *map; /* each may be NULL */
	struct jit_files *parent;    /* NULL, or those of the process that it was forked from */
	uint64_t fork_time;
	bool is_needed; /* by a frame or a child */

	/* For finding them. */
	struct catalog *catalog;
	pid_t pid, own_pid; /* the second is as it knows itself */
	bool is_process, is_finished, has_warned;
	uid_t owner;
	time_t start;	 /* an older map is that of an earlier process with this id */
	int own_folder;	 /* its /tmp, where that is not ours; else -1 */
	char *dump_path; /* NULL, or where it has one mapped, or would by default */
	int64_t read_ns, sought_ns;
};

struct jit_files *jit_files_open(struct catalog *catalog, pid_t pid, bool is_process);

/* Reads what has been written, unless that was done since this time, or just now. Time 0 is the present. */
void jit_files_update(struct jit_files *files, uint64_t time_ns);

/* NULL if nothing is known of the address. */
const struct jit_code *jit_files_find(const struct jit_files *files, uint64_t address, uint64_t time_ns);

bool is_jitdump(const char *path);

/* If this path is a jitdump's, it will be read. */
void jit_files_note_mapping(struct jit_files *files, const char *path);

/* Reads the rest, and lets go of all descriptors. Frees them, unless they are needed. */
void jit_files_finish(struct jit_files *files);
void jit_files_free(struct jit_files *files);

/* What one target's unwinder has been given. A zeroed one is empty. */
struct generated {
	struct code_lists lists;
	struct fuw_unwinder **sections; /* for each of the lists' frames; NULL until it is needed */
	int64_t listed_ns, next_listing_ns;
	bool defies_analysis;	  /* as in struct runtime */
	struct index range_index; /* by start */
	RECORDED(struct given_range) ranges;
	struct code_page *pages;
	struct hotspot hotspot;
};

/* Whether the address lies in executable memory that is no module's. */
bool is_generated(struct target *target, uint64_t address);

/* Gives the unwinder the rules for such an address, or takes outdated ones back. True for a change. */
bool generated_give_rules(struct target *target, uint64_t address);

/* For an address at which such code was interrupted. True for a change. */
bool generated_refine_rules(struct target *target, uint64_t address);

/* Whether the rule for an interrupted address may be wrong, so that only a whole walk bears it out. */
bool generated_needs_proof(struct target *target, uint64_t address);

/* After a walk that went astray: takes the last derived rules that it used back for good. False if it used none. */
bool generated_refuse_derived(struct target *target, const struct fuw_trace *trace);

/* The name in GDB's list or HotSpot's code cache, which lasts as long as the catalog, or NULL. */
const char *generated_listed_name(struct target *target, uint64_t address, uint64_t *start);

/* Forgets the rules for a range whose memory is gone. */
void generated_unmap(struct target *target, uint64_t start, uint64_t end);

/* As target_read(). Pages are kept, since the process may have ended before its last samples are walked. */
size_t generated_read(struct target *target, uint64_t address, void *buffer, size_t size);

void generated_free(struct generated *generated);

#endif
