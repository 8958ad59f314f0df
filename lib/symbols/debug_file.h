/* Finds the files that belong to a module. */
#ifndef FUW_SYMBOLS_DEBUG_FILE_H
#define FUW_SYMBOLS_DEBUG_FILE_H

#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"

/* All zero searches beside the module and in /usr/lib/debug. */
struct debug_search {
	const char *const *folders;
	size_t folder_count;
	const char *sysroot;
	/* NULL, or told of each file that has the right name and is of another build */
	void (*refuse)(void *arg, const char *path);
	void *refuse_arg;
	const char *root; /* NULL, or the root of the module's mount namespace: each path is tried there first */
	struct file_server *server; /* NULL, or asked last */
};

/* Each gives NULL, or a file whose build id or checksum is right, for fuw_elf_close(). */

/* The separate debug file, by build id or debug link. */
struct elf_file *fuw_find_debug_file(const struct debug_search *search, const struct elf_file *module);

/* For a module that is not at its path: its debug file, or a copy of it in one of the folders. */
struct elf_file *fuw_find_by_build_id(const struct debug_search *search, const char *path, struct bytes build_id);

/* Whether dwz has moved part of this file's DWARF into a shared file, and that file. */
bool fuw_needs_shared_file(struct elf_file *file);
struct elf_file *fuw_find_shared_file(const struct debug_search *search, struct elf_file *file);

/* Split DWARF: the first file that `accept` takes, among the places of a .dwo file and of the module's .dwp file. */
typedef bool split_file_acceptor(void *arg, struct elf_file *file);
struct elf_file *fuw_find_split_file(const struct debug_search *search, const struct elf_file *module,
				     const char *build_folder, const char *name, split_file_acceptor *accept,
				     void *arg);

#endif
