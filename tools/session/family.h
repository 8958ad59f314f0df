/* What a program and its forks share with us: their modules, stacks and children. See preload/common/protocol.h. */
#ifndef FUW_SESSION_FAMILY_H
#define FUW_SESSION_FAMILY_H

#include "preload/common/protocol.h"
#include "session/traced.h"
#include "session/untraced.h"
#include "target/catalog.h"

struct family_module {
	uint32_t number;
	struct module_file *file; /* NULL for registered code */
	char *path;
};

struct known_stack {
	uint32_t stack, depth;
};

struct family {
	uint64_t id;
	struct catalog *catalog;
	struct module_file *program;
	struct view store, stacks;
	size_t members;
	bool is_deserted, has_running_member;
	RECORDED(struct known_stack) known; /* by id; zero until translated */
	RECORDED(struct family_module) modules;
	struct index module_index;
	RECORDED(uint32_t) awaiting; /* positions in modules, whose tables are being compiled */
};

/* Takes over the descriptors. NULL, with errno set, on failure. */
struct family *family_open(struct catalog *catalog, uint64_t id, int store_fd, int stacks_fd);

/* Tells the processes that outlive us. */
void family_abandon(struct family *family);

/* Also tells of the children that it noted, and of what it had no room for. */
void family_close(struct family *family, struct untraced *untraced);

/* Has the catalog take hold of a module's file. The descriptor may be -1, and stays the caller's. */
void family_add_module(struct family *family, uint32_t number, pid_t pid, int fd, bool needs_table);

/* Puts the tables that have been compiled where the processes find them. */
void family_hand_over_tables(struct family *family);

#endif
