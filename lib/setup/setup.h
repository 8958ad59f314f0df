/* What the parts of lib/setup share. None of this is signal-safe, but none of it uses the heap. */
#ifndef FUW_SETUP_SETUP_H
#define FUW_SETUP_SETUP_H

#include "self/space/module.h"

#include <link.h>

/* One lock for all that changes the module list and the registered ranges. It is held across fork(). */
void fuw_setup_lock(void);
bool fuw_setup_try_lock(void);
void fuw_setup_unlock(void);
void fuw_setup_guard_fork(void);

/* These need the lock. Zeroed memory that is never given back, or NULL. */
void *fuw_keep(size_t size);
const char *fuw_keep_string(const char *text);

/* A library as the loader lists it. */
struct loaded {
	struct module module;
	const char *name; /* as the loader has it */
	const Elf64_Dyn *dynamic;
};

void fuw_describe_library(struct module *module, const struct dl_phdr_info *info);

/* Lists the modules on standard error, if FASTUNWIND_DEBUG asks for that. */
void fuw_report_modules(void);

/* Sets is_permanent in each of the loader's list. The first is the executable, if has_executable. */
void fuw_mark_permanent(struct loaded *list, size_t count, bool has_executable);

/* The value of a tag of the dynamic section, or 0. */
uint64_t fuw_dynamic_value(const struct loaded *loaded, int64_t tag);

/* The folders that hold table files and exist. */
enum { TABLE_FOLDERS_MAX = 64 };

struct table_folders {
	size_t count;
	struct {
		const char *path; /* not terminated */
		size_t length;
	} folders[TABLE_FOLDERS_MAX];
};

void fuw_find_table_folders(struct table_folders *folders);

/* Sets the table, its state and its path. The path points into the buffer, of PATH_MAX bytes. */
void fuw_load_table(const struct table_folders *folders, const struct module *module, struct module_files *files,
		    char *path);

/* The image may have no segments, but it names the machine. */
void fuw_load_table_for(const struct table_folders *folders, const struct identity *identity, const struct image *image,
			struct module_files *files, char *path);

/* For a module whose .eh_frame has no header or no search table: makes the index. Reads the file if it must. */
void fuw_index_frames(const struct module *module, const char *file, struct module_files *files);

#endif
