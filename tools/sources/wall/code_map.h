/* Which file's code lies where in another process. */
#ifndef FUW_SOURCES_WALL_CODE_MAP_H
#define FUW_SOURCES_WALL_CODE_MAP_H

#include "recording/recording.h"
#include "tables/compile/stored.h"

struct code_file {
	struct source source;
	bool is_usable;
	struct stored_table stored; /* read once code without CFI is met */
	enum stored_status table_status;
	uint32_t module;	  /* in the recording */
	struct index frame_sizes; /* by link-time address */
};

/* Shared by all processes. A zeroed one, once it has its recording, is empty. */
struct code_files {
	struct recording *recording;
	RECORDED(struct code_file *) files;
	struct index index;
};

struct code_mapping {
	uint64_t start, end, offset;
	uint64_t inode;
	uint32_t path; /* a string */
};

struct code_map {
	pid_t pid;
	int64_t read_ns;
	RECORDED(struct code_mapping) mappings;
};

/* Reads the map again, unless it is newer than that. */
void code_map_refresh(struct code_map *map, struct code_files *files, int64_t since_ns);

/* NULL outside every file that can be read. */
struct code_file *code_map_find(const struct code_map *map, struct code_files *files, uint64_t address, uint64_t *bias);

void code_map_free(struct code_map *map);
void code_files_free(struct code_files *files);

#endif
