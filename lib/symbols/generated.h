/* Names of generated code, from a perf map or a jitdump. No descriptor stays open between calls. */
#ifndef FUW_SYMBOLS_GENERATED_H
#define FUW_SYMBOLS_GENERATED_H

#include "symbols/demangle.h"
#include "symbols/jit_file.h"

#include <fastunwind-symbols.h>

/* Starts as zero. */
struct generated_names {
	struct jit_file *file;
	struct name_cache readable_names;
};

/* Reads what the file has gained. Gives what fuw_jit_open() and fuw_jit_update() give. */
int fuw_generated_read(struct generated_names *names, const char *path, uid_t owner);

/* Fills in the function and its line, by the latest code there. False when there is none. */
bool fuw_generated_find(struct generated_names *names, uint64_t address, uint64_t options, struct fuw_symbol *symbol,
			uint64_t *start);

void fuw_generated_free(struct generated_names *names);

/* Whether it is called as runtimes call those files. */
bool fuw_is_jit_path(const char *path);

#endif
