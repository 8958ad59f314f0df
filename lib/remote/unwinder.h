/* The inside of an unwinder, and what `fastunwind stack` needs of one beyond its public calls. */
#ifndef FUW_REMOTE_UNWINDER_H
#define FUW_REMOTE_UNWINDER_H

#include "remote/module.h"
#include "remote/rules.h"

struct fuw_unwinder {
	struct fuw_unwinder_config config; /* its machine is never FUW_MACHINE_HOST */
	struct snapshot_module **modules;  /* sorted and disjoint */
	size_t module_count, module_capacity;
	struct known_rules return_rules, interrupted_rules;
	/* May be NULL. Hears of an address outside every module during a walk, and may add one. */
	void (*on_miss)(void *arg, uint64_t address);
	void *miss_arg;
};

struct snapshot_module *fuw_unwinder_module_at(const struct fuw_unwinder *unwinder, uint64_t address);

/* For a module whose file is lost: a walk stores a frame there, and then stops with FUW_STOP_NO_RULE. */
int fuw_unwinder_add_blank(struct fuw_unwinder *unwinder, uint64_t start, uint64_t end);

/* Gives the module at that address a table, whose bytes the caller keeps. False if it is not that module's. */
bool fuw_unwinder_lend_table(struct fuw_unwinder *unwinder, uint64_t address, const void *data, size_t size);

/* Lets the checked fallback step out of that module's code where it has no rule. False if nothing changes. */
bool fuw_unwinder_allow_fallback(struct fuw_unwinder *unwinder, uint64_t address);

#endif
