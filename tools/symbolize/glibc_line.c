#include "symbolize/glibc_line.h"

#include "common/memory.h"
#include "symbolize/digits.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool parse_hex(const char *start, const char *end, uint64_t *number)
{
	const bool is_marked = end - start > 2 && (start[1] == 'x' || start[1] == 'X');

	return (is_marked || (end - start == 1 && *start == '0')) &&
	       parse_digits(start, (size_t)(end - start), 16, number);
}

/* What stands between the round brackets. */
static bool parse_place(const char *start, const char *end, struct glibc_line *parsed)
{
	const char *plus = memrchr(start, '+', (size_t)(end - start));

	if (!plus)
		return start == end;
	parsed->name = start;
	parsed->name_length = (size_t)(plus - start);
	return parse_hex(plus + 1, end, &parsed->distance);
}

bool glibc_line_parse(const char *line, size_t length, struct glibc_line *parsed)
{
	const char *end = line + length;

	*parsed = (struct glibc_line){0};
	while (end > line && isspace((unsigned char)end[-1]))
		end--;

	const char *at = end > line && end[-1] == ']' ? memrchr(line, '[', (size_t)(end - line)) : NULL;

	if (!at || !parse_hex(at + 1, end - 1, &parsed->address))
		return false;
	parsed->distance = parsed->address;
	if (at - line > 2 && at[-1] == ' ' && at[-2] == ')')
		at--;
	if (at > line && at[-1] == ')') {
		end = at - 1;
		at = memrchr(line, '(', (size_t)(end - line));
		if (!at || !parse_place(at + 1, end, parsed))
			return false;
	}
	parsed->head_length = (size_t)(at - line);
	return at > line && !isspace((unsigned char)at[-1]);
}

static bool is_file(const char *path, const char *sysroot)
{
	char *rooted = format_string("%s%s", sysroot && *path == '/' ? sysroot : "", path);
	struct stat status;
	const bool result = stat(rooted, &status) == 0 && S_ISREG(status.st_mode);

	free(rooted);
	return result;
}

/* glibc names the program as it was typed. */
static char *search_path(const char *name, const char *sysroot)
{
	for (const char *folder = getenv("PATH"); folder && *folder;) {
		const size_t length = strcspn(folder, ":");
		char *path = format_string("%.*s/%s", (int)length, folder, name);

		if (is_file(path, sysroot))
			return path;
		free(path);
		folder += length + (folder[length] == ':');
	}
	return NULL;
}

static char *existing_file(const char *text, size_t length, const char *sysroot)
{
	char *path = format_string("%.*s", (int)length, text), *found = NULL;
	bool has_lower_case = false;

	if (is_file(path, sysroot))
		return path;
	for (size_t i = 0; path[i]; i++)
		has_lower_case |= islower((unsigned char)path[i]) != 0;
	for (size_t i = 0; path[i] && !has_lower_case; i++)
		path[i] = (char)tolower((unsigned char)path[i]);
	if (!has_lower_case && is_file(path, sysroot))
		return path;
	if (!strpbrk(path, "/ "))
		found = search_path(path, sysroot);
	free(path);
	return found;
}

char *glibc_line_path(const char *head, size_t length, const char *sysroot, size_t *prefix_length)
{
	size_t last_word = 0;

	for (size_t start = length > PATH_MAX ? length - PATH_MAX : 0; start < length; start++) {
		if (start && !strchr(" \t:|]>=\"", head[start - 1]))
			continue;

		char *path = existing_file(head + start, length - start, sysroot);

		*prefix_length = last_word = start;
		if (path)
			return path;
	}
	/* A file that is missing deserves its warning. */
	return memchr(head + last_word, '/', length - last_word) && length - last_word < PATH_MAX
		       ? format_string("%.*s", (int)(length - last_word), head + last_word)
		       : NULL;
}
