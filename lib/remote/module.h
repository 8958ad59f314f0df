/* A module of another address space, read from its file. */
#ifndef FUW_REMOTE_MODULE_H
#define FUW_REMOTE_MODULE_H

#include "fastunwind-snapshot.h"
#include "self/space/module.h"

struct snapshot_module {
	struct module module; /* without segments when only its table, or nothing, was found */
	struct module_files files;
	struct identity build_id; /* size 0 without one */
	void *bytes;		  /* a mapping of the file, or of a copy of the image */
	size_t size;
	struct cfi_index_entry *index;
	char *path, *table_path;
	bool allows_fallback; /* code without rules is treated like code outside every module */
};

/* config names the machine. Gives 0 or a negative errno value. */
int fuw_snapshot_module_open(const struct fuw_unwinder_config *config, const struct fuw_mapping *mapping,
			     struct snapshot_module **result);
void fuw_snapshot_module_close(struct snapshot_module *module);

/* False once the file has been cut short or overwritten: reading it could then fault, or mislead. */
bool fuw_snapshot_module_is_intact(const struct snapshot_module *module);

#endif
