#include "sources/proc/read.h"

#include "core/base/sleep.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Gives the length of the file's start, which it ends with a zero byte. */
static __attribute__((format(printf, 3, 4))) size_t read_text(char *text, size_t room, const char *format, ...)
{
	char path[64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof path, format, arguments);
	va_end(arguments);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t got = fd < 0 ? 0 : read(fd, text, room - 1);
	const size_t length = got > 0 ? (size_t)got : 0;

	if (fd >= 0)
		close(fd);
	text[length] = '\0';
	return length;
}

bool read_command_line(pid_t pid, char *text, size_t room)
{
	size_t length = read_text(text, room, "/proc/%d/cmdline", pid);

	/* A server that has set its title leaves padding. */
	while (length && (!text[length - 1] || text[length - 1] == ' '))
		text[--length] = '\0';
	for (size_t i = 0; i < length; i++)
		if (!text[i])
			text[i] = ' ';
	return length;
}

bool read_thread_name(pid_t pid, pid_t tid, char *text, size_t room)
{
	const size_t length = read_text(text, room, "/proc/%d/task/%d/comm", pid, tid);

	if (length && text[length - 1] == '\n')
		text[length - 1] = '\0';
	return length;
}

uint64_t read_entry_point(pid_t pid)
{
	Elf64_auxv_t entries[64];
	const size_t count = read_text((char *)entries, sizeof entries, "/proc/%d/auxv", pid) / sizeof *entries;

	for (size_t i = 0; i < count; i++)
		if (entries[i].a_type == AT_ENTRY)
			return entries[i].a_un.a_val;
	return 0;
}

/* The numbers of proc_pid_stat(5). */
enum { STATE = 3, PARENT, FLAGS = 9, USER = 14, KERNEL, CHILD_USER, CHILD_KERNEL, THREADS = 20, BIRTH = 22 };

enum { STAT_TEXT_SIZE = 1024 };

/* Times become nanoseconds. False for a task that is gone. */
static bool parse_stat(const char *text, uint64_t field[BIRTH + 1])
{
	/* The name may hold any byte, but no later field holds a parenthesis. */
	char *rest = strrchr(text, ')');

	if (!rest || strlen(rest) < 3)
		return false;
	field[STATE] = (uint8_t)rest[2];
	rest += 3;
	for (size_t i = PARENT; i <= BIRTH; i++)
		field[i] = strtoull(rest, &rest, 10);
	for (size_t i = USER; i <= CHILD_KERNEL; i++)
		field[i] *= (uint64_t)(NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	return true;
}

struct process_status read_process_status(pid_t pid)
{
	enum { FLAG_KERNEL_THREAD = 0x200000 };
	uint64_t field[BIRTH + 1];
	char text[STAT_TEXT_SIZE];

	read_text(text, sizeof text, "/proc/%d/stat", pid);
	if (!parse_stat(text, field))
		return (struct process_status){.has_ended = true};
	return (struct process_status){.parent = (pid_t)field[PARENT],
				       /* The main thread may end before the others. */
				       .has_ended = (field[STATE] == 'Z' || field[STATE] == 'X') && field[THREADS] <= 1,
				       .is_kernel_thread = field[FLAGS] & FLAG_KERNEL_THREAD,
				       .user_ns = field[USER] + field[CHILD_USER],
				       .kernel_ns = field[KERNEL] + field[CHILD_KERNEL],
				       .birth = field[BIRTH]};
}

uint64_t read_thread_kernel_ns(pid_t pid, pid_t tid)
{
	uint64_t field[BIRTH + 1];
	char text[STAT_TEXT_SIZE];

	read_text(text, sizeof text, "/proc/%d/task/%d/stat", pid, tid);
	return parse_stat(text, field) ? field[KERNEL] : 0;
}

struct kinship {
	pid_t parent, child;
};

static int compare_parents(const void *one, const void *other)
{
	const struct kinship *a = one, *b = other;

	return (a->parent > b->parent) - (a->parent < b->parent);
}

/* Not every kernel lists a process's children, so this asks each process for its parent. */
void read_family(pid_t pid, struct pid_list *family)
{
	RECORDED(struct kinship) all = {0};
	struct index first_child = {0};
	DIR *folder = opendir("/proc");

	for (const struct dirent *entry; folder && (entry = readdir(folder)) != NULL;) {
		const pid_t child = (pid_t)strtol(entry->d_name, NULL, 10);

		if (child > 0 && child != pid && child != getpid())
			APPEND(all, (struct kinship){read_process_status(child).parent, child});
	}
	if (folder)
		closedir(folder);
	if (all.count)
		qsort(all.at, all.count, sizeof *all.at, compare_parents);
	for (size_t i = 0; i < all.count; i++)
		index_intern(&first_child, (uint32_t)all.at[i].parent, 0, i);
	family->pids.count = 0;
	APPEND(family->pids, pid);
	for (size_t next = 0; next < family->pids.count; next++) {
		const pid_t parent = family->pids.at[next];

		for (size_t i = index_intern(&first_child, (uint32_t)parent, 0, all.count);
		     i < all.count && all.at[i].parent == parent; i++)
			APPEND(family->pids, all.at[i].child);
	}
	index_free(&first_child);
	free(all.at);
}
