/* A program or library at its address, in any process, with its unwind data. Signal-safe. */
#ifndef FUW_CORE_MODULE_MODULE_H
#define FUW_CORE_MODULE_MODULE_H

#include "core/image/image.h"
#include "core/walk/walk.h"

/* What was read from files for a module. It does not depend on where that is loaded, and it never changes. */
struct module_files {
	struct table table; /* data is NULL without one */
	const char *table_path;
	enum fuw_table_state table_state;
	struct cfi cfi; /* with link-time addresses and no data; size 0 unless the module's own header is lacking */
};

struct module {
	uint64_t start, end;
	struct section text; /* the first executable segment */
	struct image image;
	struct table table;
	struct cfi cfi;
	const char *path;
	const struct module_files *files;
	enum fuw_table_state table_state;
	bool is_permanent;
	uint32_t likeness; /* tells a listed unloadable library from another at its address */
};

/* Fills in all that the loaded image itself holds. */
void fuw_module_describe(struct module *module, const struct image *image, const char *path);

/* Adds what was read from files. NULL does nothing. */
void fuw_module_add_files(struct module *module, const struct module_files *files);

bool fuw_table_has_build_id(const struct table *table, struct section id);

/* Whether a table with the right identity is for this code too. It reads all of .eh_frame. */
bool fuw_table_fits_code(const struct table *table, const struct image *image);

/* As find_code in struct space. */
bool fuw_module_code(const struct module *module, uint64_t address, struct code *code);

/* Each fills in as much as the caller's size covers. */
int fuw_module_export(const struct module *module, struct fuw_module *out);
int fuw_module_copy_out(const struct fuw_module *whole, struct fuw_module *out);

#endif
