/* A module of another address space, read from its file. */
#ifndef FUW_REMOTE_MODULE_H
#define FUW_REMOTE_MODULE_H

#include "core/module/module.h"
#include "fastunwind-snapshot.h"

/* What was read or copied for a module. It never changes, so unwinders on different threads can share it. */
struct module_data {
	_Atomic size_t users;
	struct module module; /* without segments for a code range, or when only its table was found */
	struct module_files files;
	struct identity build_id; /* size 0 without one */
	void *bytes;		  /* a mapping of the file, a copy of the image, or the caller's image */
	size_t size;
	void *frames; /* a code range's .eh_frame */
	struct cfi_index_entry *index;
	char *path, *table_path;
	bool is_borrowed, is_code_range, keeps_frame_pointer;
};

struct given_table {
	_Atomic size_t users;
	_Alignas(8) uint8_t bytes[];
};

/* A module, or a part of it, at its address in one unwinder. */
struct snapshot_module {
	struct module module;
	struct module_data *data;
	struct given_table *table; /* may be NULL */
};

/* Those that give an int give 0 or a negative errno value. config names the machine. */
int fuw_snapshot_module_open(const struct fuw_unwinder_config *config, const struct fuw_mapping *mapping,
			     struct snapshot_module **result);
int fuw_snapshot_module_for_code(const struct fuw_code_range *code, uint16_t machine, struct snapshot_module **result);
int fuw_snapshot_module_set_table(struct snapshot_module *module, uint16_t machine, const void *bytes, size_t size);
void fuw_snapshot_module_close(struct snapshot_module *module);

/* The same code, `shift` bytes higher. NULL without memory. */
struct snapshot_module *fuw_snapshot_module_share(const struct snapshot_module *from, uint64_t start, uint64_t end,
						  uint64_t shift);

/* False once the file has been cut short or overwritten: reading it could then fault, or mislead. */
bool fuw_snapshot_module_is_intact(const struct snapshot_module *module);

#endif
