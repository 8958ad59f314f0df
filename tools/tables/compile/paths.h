/* Lists of paths, and paths inside a sysroot. */
#ifndef FUW_TABLES_COMPILE_PATHS_H
#define FUW_TABLES_COMPILE_PATHS_H

#include <stdbool.h>
#include <stddef.h>

struct path_list {
	char **paths;
	size_t count, capacity;
};

/* Takes over a path from malloc(). */
void path_list_add(struct path_list *list, char *path);

/* Adds the parts of the text, which may be NULL, that are not empty. */
void path_list_split(struct path_list *list, const char *text, const char *separators);

bool path_list_has(const struct path_list *list, const char *path);
void path_list_free(struct path_list *list);

/*
 * Like realpath(), but an absolute link inside the root leads from the root, as it would after chroot(). root is
 * canonical, and "" for none. Paths are the host's, and the result is NULL or for free().
 */
char *resolve_in_root(const char *root, const char *path);

/* The root in that form, for free(). sysroot may be NULL. */
char *canonical_root(const char *sysroot);

#endif
