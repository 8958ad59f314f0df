/* The modules of this process. Signal-safe; lib/setup publishes the list. */
#ifndef FUW_SELF_SPACE_MODULE_H
#define FUW_SELF_SPACE_MODULE_H

#include "core/image/image.h"
#include "core/walk/walk.h"
#include "self/space/probe.h"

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
	uint32_t likeness; /* of a listed plugin: see fuw_plugin_likeness() */
};

/* Sorted by address. Never changed or freed once published. */
struct module_list {
	size_t count;
	const uint64_t *starts; /* apart, so that a search touches few cache lines */
	const struct module *modules;
};

extern HIDDEN const struct module_list *_Atomic fuw_module_list;

/* Fills in all that the loaded image itself holds. */
void fuw_module_describe(struct module *module, const struct image *image, const char *path);

/* Adds what was read from files. NULL does nothing. */
void fuw_module_add_files(struct module *module, const struct module_files *files);

/* The module that the list has there. Unless it is permanent, it may be gone. */
const struct module *fuw_module_listed(uint64_t address);

/* The module that is there now: a permanent one, or else the one described in scratch. NULL if there is none. */
const struct module *fuw_module_at(uint64_t address, struct prober *prober, struct module *scratch);

/* As find_code in struct space. */
bool fuw_module_code(const struct module *module, uint64_t address, struct code *code);

/* Fills in as much as the caller's size covers. */
int fuw_module_export(const struct module *module, struct fuw_module *out);

/* lib/setup's constructor. module.c names it, so that a static link takes it in. */
void fuw_start(void);

#endif
