#include "tables/compile/paths.h"

#include "common/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINKS_MAX = 40 };

void path_list_add(struct path_list *list, char *path)
{
	list->paths = reserve(list->paths, &list->capacity, list->count + 1, sizeof(char *));
	list->paths[list->count++] = path;
}

void path_list_split(struct path_list *list, const char *text, const char *separators)
{
	while (text && *(text += strspn(text, separators))) {
		const size_t length = strcspn(text, separators);

		path_list_add(list, memcpy(allocate(length + 1, 1), text, length));
		text += length;
	}
}

bool path_list_has(const struct path_list *list, const char *path)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->paths[i], path) == 0)
			return true;
	return false;
}

void path_list_free(struct path_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->paths[i]);
	free(list->paths);
	*list = (struct path_list){0};
}

char *canonical_root(const char *sysroot)
{
	char *root = sysroot ? realpath(sysroot, NULL) : NULL;

	if (!root)
		return format_string("%s", sysroot ? sysroot : "");
	if (!root[1])
		*root = '\0';
	return root;
}

static void replace(char **text, char *replacement)
{
	free(*text);
	*text = replacement;
}

static bool is_inside(const char *root, const char *path)
{
	const size_t length = strlen(root);

	return strncmp(path, root, length) == 0 && (!path[length] || path[length] == '/');
}

/* Moves the first part of *rest to *done, or puts a link's target in its place. False when it does not exist. */
static bool resolve_part(const char *root, char **done, char **rest, unsigned *links)
{
	const int length = (int)strcspn(*rest, "/");
	const char *after = *rest + length + ((*rest)[length] == '/');
	char target[PATH_MAX] = "";

	if (length == 2 && strncmp(*rest, "..", 2) == 0) {
		if (**done && strcmp(*done, root) != 0)
			*strrchr(*done, '/') = '\0';
	} else if (length > 1 || (length && **rest != '.')) {
		char *next = format_string("%s/%.*s", *done, length, *rest);
		const bool is_link = readlink(next, target, sizeof target - 1) > 0;

		if (is_link ? ++*links > LINKS_MAX : errno != EINVAL) {
			free(next);
			return false;
		}
		if (is_link)
			replace(&next, format_string("%s", *target != '/'	    ? *done
							   : is_inside(root, *done) ? root
										    : ""));
		replace(done, next);
	}
	replace(rest, format_string("%s%s%s", target, *target ? "/" : "", after));
	return true;
}

char *resolve_in_root(const char *root, const char *path)
{
	if (!*root || strlen(path) >= PATH_MAX)
		return realpath(path, NULL);

	char *done = canonical_root(*path == '/' ? NULL : "."), *rest = format_string("%s", path);
	unsigned links = 0;

	while (done && *rest)
		if (!resolve_part(root, &done, &rest, &links))
			replace(&done, NULL);
	free(rest);
	return done;
}
