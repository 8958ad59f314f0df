/* Copies of the files that may change, go away or keep a file system busy while the catalog holds them. */
#ifndef FUW_TARGET_COPIES_H
#define FUW_TARGET_COPIES_H

#include "target/module_file.h"

/* NULL without memory. */
void *room_for_copy(size_t size);

/* A mapping keeps its file system from being unmounted, and changes when the file is overwritten in place. */
bool file_needs_copy(const struct catalog *catalog, const char *path, int fd, size_t size);

/* It reads the descriptor, since the mapping would fault if the file were cut short meanwhile. */
void replace_by_copy(struct catalog *catalog, int fd, struct image *image);

bool has_other_mounts(pid_t pid);

/* For a debug file that only the process's namespace has, which may be gone by the time that frames are named. */
void copy_debug_file(struct module_file *file, const char *root);

#endif
