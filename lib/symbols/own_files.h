/* What only this process can know of its own code, when the loader's path does not lead to it. */
#ifndef FUW_SYMBOLS_OWN_FILES_H
#define FUW_SYMBOLS_OWN_FILES_H

#include "symbols/elf_file.h"

#include <fastunwind.h>

/* True ends the search. */
typedef bool path_visitor(void *arg, const char *path);

/* Offers paths that may lead to the files that are mapped in the module's range, even if they are deleted. */
bool fuw_own_paths(const struct fuw_module *loaded, path_visitor *visit, void *arg);

/* Puts together a file of the module's loaded segments. It has the exported names, and no sections. */
int fuw_own_copy(const struct fuw_module *loaded, struct elf_file **file);

/* Offers the jitdump that this process has mapped, and then its perf map, unless that is an earlier process's. */
bool fuw_own_jit_paths(path_visitor *visit, void *arg);

#endif
