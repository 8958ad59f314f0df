#include "preload/heap/search/mappings.h"

#include <string.h>

struct maps_cursor {
	struct memory_view *memory;
	size_t at, size;
	char text[8192], line[128];
};

/* 0 at the end. */
static char next_character(struct maps_cursor *reader)
{
	if (reader->at == reader->size) {
		reader->at = 0;
		reader->size = memory_read_maps(reader->memory, reader->text, sizeof reader->text);
	}
	return reader->size ? reader->text[reader->at++] : '\0';
}

/* Reads one character beyond it. */
static uint64_t read_hexadecimal(struct maps_cursor *reader)
{
	for (uint64_t number = 0;;) {
		const char digit = next_character(reader);

		if (digit >= '0' && digit <= '9')
			number = number << 4 | (uint64_t)(digit - '0');
		else if (digit >= 'a' && digit <= 'f')
			number = number << 4 | (uint64_t)(digit - 'a' + 10);
		else
			return number;
	}
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* Reading a device's memory can have effects. */
static bool is_device(const char *name)
{
	if (starts_with(name, "/dev/"))
		return !starts_with(name, "/dev/zero") && !starts_with(name, "/dev/shm/") &&
		       !starts_with(name, "/dev/hugepages/");
	return starts_with(name, "/sys/") || starts_with(name, "/dmabuf") || starts_with(name, "[v") ||
	       (starts_with(name, "anon_inode:") && !starts_with(name, "anon_inode:[io_uring]"));
}

/* The line is "PERMISSIONS OFFSET DEVICE INODE NAME". */
static enum mapping_kind kind_of(const char *line)
{
	const char *name = line;

	for (int field = 0; field < 4; field++) {
		name += strcspn(name, " ");
		name += strspn(name, " ");
	}
	if (is_device(name) || starts_with(name, "/memfd:fastunwind"))
		return MAPPING_OTHER;
	if (strcmp(name, "[heap]") == 0)
		return MAPPING_BREAK;
	if (line[3] != 's')
		return MAPPING_PRIVATE;
	/* A file that is only read, such as the locales', holds no pointers. Memory may have a second, writable view.
	 */
	return line[1] == 'w' || starts_with(name, "/memfd:") || starts_with(name, "/dev/") ||
			       starts_with(name, "/SYSV")
		       ? MAPPING_SHARED
		       : MAPPING_OTHER;
}

static bool read_mapping(struct maps_cursor *reader, struct listed_mapping *mapping)
{
	size_t length = 0;

	mapping->range.start = read_hexadecimal(reader);
	mapping->range.end = read_hexadecimal(reader);
	for (char character; (character = next_character(reader)) && character != '\n';)
		if (length < sizeof reader->line - 1)
			reader->line[length++] = character;
	reader->line[length] = '\0';
	mapping->kind = kind_of(reader->line);
	mapping->is_readable = reader->line[0] == 'r';
	mapping->is_writable = reader->line[1] == 'w';
	return mapping->range.end != 0;
}

struct listed_mappings mappings_list(struct memory_view *memory)
{
	struct maps_cursor *const reader = memory_scratch(memory, sizeof *reader);
	struct listed_mappings list = {NULL, 0};

	if (!reader)
		return list;
	reader->memory = memory;
	for (struct listed_mapping mapping; read_mapping(reader, &mapping); list.at[list.count++] = mapping)
		if (!(list.at = memory_grow(memory, list.at, list.count, sizeof mapping)))
			return (struct listed_mappings){NULL, 0};
	return list;
}
