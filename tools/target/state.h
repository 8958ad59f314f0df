/* The inside of a target, for the other parts of tools/target. */
#ifndef FUW_TARGET_STATE_H
#define FUW_TARGET_STATE_H

#include "target/generated.h"
#include "target/mappings.h"
#include "target/module_file.h"

/* A stretch of a module, within one mapping. */
struct placed_module {
	uint64_t start, end, bias;
	struct module_file *file;
	bool is_shared; /* the target's unwinder has it */
	bool has_table; /* with the table that we compiled */
};

struct target {
	struct catalog *catalog;
	pid_t pid;
	bool is_process;
	pid_t proc_id; /* a thread whose folder in /proc stands for the process */
	int memory;    /* /proc/ID/mem, or negative */
	bool has_tried_memory;
	fuw_memory_reader *read; /* of a dump; may be NULL */
	void *read_arg;
	uint64_t time_ns;

	struct mapping_list mappings;
	const char *program; /* the path of the first code that was mapped */
	uint32_t reread_count;
	int64_t next_reread_ns;			   /* 0 unless the mappings come from /proc */
	RECORDED(struct placed_module) placements; /* sorted and disjoint */

	struct jit_files *jit_files;
	struct generated generated;
	struct index frame_index; /* of generated code, among the catalog's */

	struct fuw_unwinder *unwinder; /* NULL until the first walk */
	uint32_t tables_served;	       /* the catalog's count, when the unwinder was last brought up to date */
};

/* Appends what /proc lists to an empty list. */
void read_process_mappings(struct target *target, struct mapping_list *list);

/* Takes hold of the file of one of the target's mappings, unless that was done. */
struct module_file *file_of_mapping(struct target *target, struct mapping *mapping);

/* Finds out what lies there, if need be. NULL outside every module. It is valid until the next such call. */
struct placed_module *placement_at(struct target *target, uint64_t address);

/* The first one in a mapping, or NULL. */
struct placed_module *placement_in(struct target *target, struct mapping *mapping);

/* Forgets the modules in a range. */
void remove_placements(struct target *target, uint64_t start, uint64_t end);

struct last_frame {
	uint64_t pc, inside, sp; /* the second is as address_inside() gives it */
};

/* Of a walk that has stored some. It walks again. */
bool find_last_frame(struct target *target, const struct fuw_snapshot *snapshot, const struct fuw_trace *trace,
		     struct last_frame *frame);

#endif
