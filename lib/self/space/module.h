/* The modules of this process. Signal-safe; lib/setup publishes the list. */
#ifndef FUW_SELF_SPACE_MODULE_H
#define FUW_SELF_SPACE_MODULE_H

#include "core/module/module.h"
#include "self/space/probe.h"

/* Sorted by address. Never changed or freed once published. */
struct module_list {
	size_t count;
	const uint64_t *starts; /* apart, so that a search touches few cache lines */
	const struct module *modules;
};

extern HIDDEN const struct module_list *_Atomic fuw_module_list;

/* The module that the list has there. Unless it is permanent, it may be gone. */
const struct module *fuw_module_listed(uint64_t address);

/* The module that is there now: a permanent one, or else the one described in scratch. NULL if there is none. */
const struct module *fuw_module_at(uint64_t address, struct prober *prober, struct module *scratch);

/* lib/setup's constructor. module.c names it, so that a static link takes it in. */
void fuw_start(void);

#endif
