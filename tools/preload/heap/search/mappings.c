#include "preload/heap/search/mappings.h"

#include "preload/heap/search/proc_text.h"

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
		return *name == '/' ? MAPPING_PRIVATE_FILE : MAPPING_ANONYMOUS;
	/* A file that is only read, such as the locales', holds no pointers. Memory may have a second, writable view.
	 */
	return line[1] == 'w' || starts_with(name, "/memfd:") || starts_with(name, "/dev/") ||
			       starts_with(name, "/SYSV")
		       ? MAPPING_SHARED
		       : MAPPING_OTHER;
}

static struct listed_mapping mapping_in(const char *line)
{
	const uint64_t start = take_hexadecimal(&line), end = take_hexadecimal(&line);

	return (struct listed_mapping){{start, end}, kind_of(line), line[0] == 'r', line[1] == 'w'};
}

struct listed_mappings mappings_list(struct memory_view *memory)
{
	struct proc_text *const text = memory_scratch(memory, sizeof *text);
	struct listed_mappings list = {NULL, 0};

	if (!text)
		return list;
	proc_text_begin(text, memory_open_file(memory, "/maps"));
	while (proc_text_next_line(text) && (list.at = memory_grow(memory, list.at, list.count, sizeof *list.at)))
		list.at[list.count++] = mapping_in(text->line);
	memory_require(memory, text->fd);
	memory_require(memory, text->size);
	RAW_SYSCALL(SYS_close, text->fd);
	return memory_has_failed(memory) ? (struct listed_mappings){NULL, 0} : list;
}
