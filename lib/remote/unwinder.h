/* The inside of an unwinder. */
#ifndef FUW_REMOTE_UNWINDER_H
#define FUW_REMOTE_UNWINDER_H

#include "remote/module.h"
#include "remote/rules.h"

struct fuw_unwinder {
	struct fuw_unwinder_config config; /* its machine is never FUW_MACHINE_HOST */
	struct snapshot_module **modules;  /* sorted and disjoint */
	size_t module_count, module_capacity;
	struct known_rules return_rules, interrupted_rules;
	fuw_module_loader *load; /* may be NULL */
	void *load_arg;
};

struct snapshot_module *fuw_unwinder_module_at(const struct fuw_unwinder *unwinder, uint64_t address);

#endif
