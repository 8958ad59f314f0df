/* Finds the file of a module, and refuses one of another build. */
#ifndef FUW_SYMBOLS_LOCATE_H
#define FUW_SYMBOLS_LOCATE_H

#include "symbols/module.h"

/* Sets module->file, or warns and gives a negative errno value. loaded is NULL unless it is of this process. */
int fuw_locate_module(struct symbols_module *module, const struct fuw_location *location,
		      const struct fuw_module *loaded);

#endif
