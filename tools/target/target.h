/* The process whose stacks are wanted, running or dumped: its memory, and which files lie where in that. */
#ifndef FUW_TARGET_TARGET_H
#define FUW_TARGET_TARGET_H

#include <fastunwind-snapshot.h>

struct mapping {
	uint64_t start, end, offset;
	uint64_t inode; /* 0 in a core */
	char *path;	/* NULL unless a file is mapped */
	bool is_code;	/* never set in a core */
};

struct target {
	uint16_t elf_machine;
	pid_t proc_id; /* a thread whose folder in /proc stands for the process; 0 for a core */
	fuw_memory_reader *read;
	void *read_arg;
	uint64_t vdso;
	struct mapping *mappings; /* sorted */
	size_t mapping_count, mapping_capacity;
};

/* Copies the path, which may be NULL, without the mark of a deleted file. Drops a mapping that is out of order. */
void target_add_mapping(struct target *target, struct mapping mapping, const char *path);
void target_clear_mappings(struct target *target);

/* How many mappings start at or below the address. */
size_t target_mappings_up_to(const struct target *target, uint64_t address);

/* NULL if there is none. */
const struct mapping *target_mapping_at(const struct target *target, uint64_t address);

bool map_same_file(const struct mapping *one, const struct mapping *other);

static inline size_t target_read(const struct target *target, uint64_t address, void *buffer, size_t size)
{
	return target->read(target->read_arg, address, buffer, size);
}

#endif
