/* Finds the file of a module, and refuses one of another build. */
#ifndef FUW_SYMBOLS_LOCATE_H
#define FUW_SYMBOLS_LOCATE_H

#include "symbols/module.h"
#include "symbols/symbolizer.h"

struct module_request {
	const struct fuw_location *location;
	const struct fuw_module *loaded;    /* NULL unless it is of this process */
	const struct module_source *source; /* may be NULL */
};

/* Starts the module, or warns and gives a negative errno value. */
int fuw_locate_module(struct symbols_module *module, const struct module_request *request);

#endif
