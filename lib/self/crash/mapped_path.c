#include "self/crash/mapped_path.h"

#include "core/arch/syscall.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>

/* A line of /proc/self/maps so far: "START-END other fields /path". */
struct map_line {
	uint64_t bound[2];
	size_t field, path_length;
};

static void take_byte(struct map_line *line, char byte, char path[PATH_MAX])
{
	if (line->field >= 2) {
		if ((line->path_length || byte == '/') && line->path_length < PATH_MAX - 1)
			path[line->path_length++] = byte;
	} else if (byte == '-' || byte == ' ') {
		line->field++;
	} else {
		line->bound[line->field] =
			line->bound[line->field] << 4 | (uint64_t)(byte <= '9' ? byte - '0' : byte - 'a' + 10);
	}
}

/* Gives the length of the path. */
static size_t search(int64_t fd, uintptr_t address, char path[PATH_MAX], char chunk[PATH_MAX])
{
	struct map_line line = {0};

	for (int64_t length; (length = RAW_SYSCALL(SYS_read, fd, chunk, PATH_MAX)) > 0;) {
		for (int64_t i = 0; i < length; i++) {
			if (chunk[i] != '\n')
				take_byte(&line, chunk[i], path);
			else if (address < line.bound[1])
				return address >= line.bound[0] ? line.path_length : 0;
			else
				line = (struct map_line){0};
		}
	}
	return 0;
}

static size_t without_deleted_mark(const char *path, size_t length)
{
	static const char mark[] = " (deleted)";
	const size_t mark_length = sizeof mark - 1;

	for (size_t i = 1; i <= mark_length; i++)
		if (i > length || path[length - i] != mark[mark_length - i])
			return length;
	return length - mark_length;
}

void fuw_mapped_path(uintptr_t address, char room[MAPPED_PATH_ROOM])
{
	const int64_t fd = RAW_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	size_t length = 0;

	if (fd >= 0) {
		length = search(fd, address, room, room + PATH_MAX);
		RAW_SYSCALL(SYS_close, fd);
	}
	room[without_deleted_mark(room, length)] = '\0';
}
