/* The target's modules. Each is opened when a walk first comes to it. */
#ifndef FUW_TARGET_MODULES_H
#define FUW_TARGET_MODULES_H

#include "symbols/elf_file.h"
#include "target/target.h"

/* Where else files are looked for. */
struct search {
	const char *sysroot; /* NULL for / */
	const char **folders;
	size_t folder_count;
};

struct target_module {
	struct fuw_module identity; /* its path is the one that the target knows it by */
	char *file;		    /* where we found it; NULL if nowhere */
	struct elf_file *stand_in;  /* NULL, or that file, when the path does not lead to it */
	int rebuilt_fd;
	uint8_t *derived_table;
	bool has_tried_deriving;
};

struct modules {
	struct target *target;
	const struct search *search;
	struct fuw_unwinder *unwinder;
	struct target_module *list;
	size_t count, capacity;
};

/* The struct must stay where it is. */
void modules_init(struct modules *modules, struct target *target, const struct search *search);
void modules_free(struct modules *modules);

/* Among those that are open. NULL if none. It is valid until the next walk. */
struct target_module *modules_find(const struct modules *modules, uint64_t address);

/* Whether the text names a module whose file was not found. */
bool modules_mention_loss(const struct modules *modules, const char *text);

/* Makes a table for the module at that address, unless it has one. True if that gives a new walk more to go by. */
bool modules_derive_rules(struct modules *modules, uint64_t address);

#endif
