/* Finds the helper libraries and names them in the command's environment. */
#include "launch/launch.h"

#include "common/memory.h"
#include "common/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define CORE_LIBRARY "libfastunwind.so.1"

/* The loader splits LD_PRELOAD at the first two and expands the third, and has no way to quote them. */
static const char unquotable[] = " :$";

/* The path that leads from one absolute folder to another. */
static char *relative_path(const char *from, const char *to)
{
	for (;;) {
		from += strspn(from, "/");
		to += strspn(to, "/");

		const size_t length = strcspn(from, "/");

		if (!length || length != strcspn(to, "/") || strncmp(from, to, length) != 0)
			break;
		from += length;
		to += length;
	}

	char *path = format_string("%s", to);

	for (; *from; from += strspn(from, "/")) {
		char *longer = format_string("../%s", path);

		free(path);
		path = longer;
		from += strcspn(from, "/");
	}
	return path;
}

/* The file's path if it is there, with links resolved in the folder but not in the name. Frees `folder`. */
static char *file_in(char *folder, const char *name)
{
	char *real = realpath(folder, NULL);
	char *path = real ? format_string("%s/%s", real, name) : NULL;

	free(folder);
	free(real);
	if (path && access(path, R_OK) == 0)
		return path;
	free(path);
	return NULL;
}

char *launch_find_file(const char *built, const char *installed_folder)
{
	const char *name = basename(built);
	char *home = realpath("/proc/self/exe", NULL), *path = NULL;

	if (home) {
		char *relative = relative_path(FUW_BINDIR, installed_folder);

		*strrchr(home, '/') = '\0';
		path = file_in(format_string("%s/%.*s.libs", home, (int)(name - built), built), name);
		if (!path)
			path = file_in(format_string("%s/%.*s", home, (int)(name - built), built), name);
		if (!path)
			path = file_in(format_string("%s/%s", home, relative), name);
		free(relative);
		free(home);
	}
	return path ? path : file_in(format_string("%s", installed_folder), name);
}

static char *find_library(const char *built, const char *installed_folder)
{
	char *const path = launch_find_file(built, installed_folder);

	if (!path)
		message("cannot find %s in %s or relative to this program; install fastunwind again", basename(built),
			installed_folder);
	return path;
}

/*
 * Makes a link to `path` in a folder that only this user can change. It stays, because processes that outlive us
 * still name it. Frees `folder`.
 */
static char *link_in(char *folder, const char *path)
{
	char *link = format_string("%s/%016" PRIx64 "-%s", folder, XXH3_64bits(path, strlen(path)), basename(path));
	struct stat status;
	const bool made = *folder == '/' && !strpbrk(link, unquotable) &&
			  (mkdir(folder, 0755) == 0 || errno == EEXIST) && lstat(folder, &status) == 0 &&
			  S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
			  !(status.st_mode & (S_IWGRP | S_IWOTH)) && (symlink(path, link) == 0 || errno == EEXIST);

	free(folder);
	if (made)
		return link;
	free(link);
	return NULL;
}

/* Gives a name for the library that LD_PRELOAD can hold, or NULL. Frees `path`. */
static char *preloadable(char *path)
{
	if (!path || !strpbrk(path, unquotable))
		return path;

	const char *const parents[] = {getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/tmp"};
	char *link = NULL;

	for (size_t i = 0; !link && i < sizeof parents / sizeof *parents; i++)
		if (parents[i] && *parents[i])
			link = link_in(format_string("%s/fastunwind-%u", parents[i], geteuid()), path);
	if (!link)
		message("LD_PRELOAD cannot hold %s, and no link to it can be made; set TMPDIR to a plain, writable folder",
			path);
	free(path);
	return link;
}

/* The value that the command would get so far. */
static const char *current_value(const struct launch *launch, const char *name)
{
	const size_t length = strlen(name);

	for (size_t i = launch->setting_count; i--;)
		if (strncmp(launch->settings[i], name, length) == 0 && launch->settings[i][length] == '=')
			return launch->settings[i] + length + 1;
	return getenv(name);
}

static void prepend(struct launch *launch, const char *name, const char *item)
{
	const char *old = current_value(launch, name);
	char *value = old && *old ? format_string("%s:%s", item, old) : format_string("%s", item);

	launch_setenv(launch, name, value);
	free(value);
}

void launch_setenv(struct launch *launch, const char *name, const char *value)
{
	launch->settings =
		reserve(launch->settings, &launch->setting_capacity, launch->setting_count + 1, sizeof(char *));
	launch->settings[launch->setting_count++] = format_string("%s=%s", name, value);
}

bool launch_preload(struct launch *launch, const char *helper)
{
	char *library = preloadable(find_library(helper, FUW_PKGLIBDIR));
	char *core = library ? preloadable(find_library("../lib/" CORE_LIBRARY, FUW_LIBDIR)) : NULL;
	const bool found = core != NULL;

	if (found) {
		prepend(launch, "LD_PRELOAD", core);
		prepend(launch, "LD_PRELOAD", library);
		/* Or else a program built with AddressSanitizer refuses to start behind a preloaded library. */
		prepend(launch, "ASAN_OPTIONS", "verify_asan_link_order=0");
	}
	free(library);
	free(core);
	return found;
}
