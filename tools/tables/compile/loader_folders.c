/* Reads ld.so.conf, not the cache that is made from it: an image that is being built may have none yet. */
#include "tables/compile/loader_folders.h"

#include "common/memory.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { INCLUDE_DEPTH_MAX = 16 };

struct configuration {
	const char *root;
	struct path_list *folders;
	struct path_list seen;
};

static void read_configuration(struct configuration *configuration, const char *path, unsigned depth);

static void add_folders(const struct configuration *configuration, const char *text)
{
	struct path_list words = {0};

	path_list_split(&words, text, ":\n");
	for (size_t i = 0; i < words.count; i++)
		if (words.paths[i][0] == '/')
			path_list_add(configuration->folders,
				      format_string("%s%s", configuration->root, words.paths[i]));
	path_list_free(&words);
}

static char *glob_quoted(const char *text, size_t length)
{
	char *quoted = allocate(2 * length + 1, 1), *at = quoted;

	for (size_t i = 0; i < length; i++) {
		if (strchr("*?[\\", text[i]))
			*at++ = '\\';
		*at++ = text[i];
	}
	return quoted;
}

static void include_files(struct configuration *configuration, const char *from, const char *text, unsigned depth)
{
	struct path_list patterns = {0};

	path_list_split(&patterns, text, " \t");
	for (size_t i = 0; i < patterns.count; i++) {
		char *prefix = patterns.paths[i][0] == '/'
				       ? glob_quoted(configuration->root, strlen(configuration->root))
				       : glob_quoted(from, (size_t)(strrchr(from, '/') - from) + 1);
		char *pattern = format_string("%s%s", prefix, patterns.paths[i]);
		glob_t found;

		if (glob(pattern, 0, NULL, &found) == 0) {
			for (size_t j = 0; j < found.gl_pathc; j++)
				read_configuration(configuration, found.gl_pathv[j], depth + 1);
			globfree(&found);
		}
		free(pattern);
		free(prefix);
	}
	path_list_free(&patterns);
}

static void read_configuration(struct configuration *configuration, const char *path, unsigned depth)
{
	char *real = resolve_in_root(configuration->root, path), *line = NULL;
	size_t capacity = 0;
	struct stat status;

	if (!real || depth > INCLUDE_DEPTH_MAX || path_list_has(&configuration->seen, real) ||
	    stat(real, &status) != 0 || !S_ISREG(status.st_mode)) {
		free(real);
		return;
	}

	FILE *stream = fopen(real, "re");

	path_list_add(&configuration->seen, real);
	while (stream && getline(&line, &capacity, stream) > 0) {
		char *text = line + strspn(line, " \t");
		size_t length = strcspn(text, "#");

		while (length && strchr(" \t\r\n", text[length - 1]))
			length--;
		text[length] = '\0';
		if (strncmp(text, "include", 7) == 0 && (text[7] == ' ' || text[7] == '\t'))
			include_files(configuration, path, text + 8, depth);
		else
			add_folders(configuration, text);
	}
	free(line);
	if (stream)
		fclose(stream);
}

void list_loader_folders(const char *root, const char *cpu, bool is_musl, struct path_list *folders)
{
	struct configuration configuration = {.root = root, .folders = folders};
	char *path =
		is_musl ? format_string("%s/etc/ld-musl-%s.path", root, cpu) : format_string("%s/etc/ld.so.conf", root);
	char *built_in =
		is_musl ? format_string("/lib:/usr/local/lib:/usr/lib")
			: format_string("/lib/%s-linux-gnu:/usr/lib/%s-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib", cpu,
					cpu);

	read_configuration(&configuration, path, 0);
	add_folders(&configuration, built_in);
	path_list_free(&configuration.seen);
	free(built_in);
	free(path);
}
