#include "self/threads/tasks.h"

#include "core/arch/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <unistd.h>

/* The kernel's PID_MAX_LIMIT. */
enum { TID_LIMIT = 1 << 22 };

/* When a thread ends during a listing, the kernel can skip others. So list until nothing new turns up. */
enum { LISTINGS_MAX = 4 };

struct folder_entry {
	uint64_t inode, offset;
	uint16_t size;
	uint8_t type;
	char name[];
};

struct task_list {
	size_t count;
	pid_t lowest, highest;
	_Alignas(struct folder_entry) char entries[32768];
	uint64_t members[TID_LIMIT / 64]; /* a bit for each id; only the pages in use cost memory */
};

static bool is_member(const struct task_list *list, pid_t tid)
{
	return list->members[tid / 64] >> (tid % 64) & 1;
}

static void add(struct task_list *list, const char *name)
{
	pid_t tid = 0;

	for (; *name >= '0' && *name <= '9' && tid < TID_LIMIT; name++)
		tid = tid * 10 + (*name - '0');
	if (tid <= 0 || tid >= TID_LIMIT || is_member(list, tid))
		return;
	list->members[tid / 64] |= UINT64_C(1) << (tid % 64);
	if (!list->count++ || tid < list->lowest)
		list->lowest = tid;
	if (tid > list->highest)
		list->highest = tid;
}

static int list_once(struct task_list *list)
{
	const int64_t fd = RAW_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int64_t length;

	if (fd < 0)
		return (int)fd;
	while ((length = RAW_SYSCALL(SYS_getdents64, fd, list->entries, sizeof list->entries)) > 0) {
		for (int64_t at = 0; at < length;) {
			const struct folder_entry *entry = (const struct folder_entry *)(list->entries + at);

			add(list, entry->name);
			at += entry->size;
		}
	}
	RAW_SYSCALL(SYS_close, fd);
	return (int)length;
}

int fuw_tasks_list(struct task_list **list)
{
	*list = raw_map(sizeof **list);
	if (!*list)
		return -ENOMEM;
	for (int listing = 0; listing < LISTINGS_MAX; listing++) {
		const size_t before = (*list)->count;
		const int error = list_once(*list);

		if (error) {
			fuw_tasks_free(*list);
			return error;
		}
		if ((*list)->count == before)
			break;
	}
	return 0;
}

pid_t fuw_tasks_next(const struct task_list *list, pid_t after)
{
	for (pid_t tid = after < list->lowest ? list->lowest : after + 1; tid <= list->highest; tid++)
		if (is_member(list, tid))
			return tid;
	return 0;
}

void fuw_tasks_free(struct task_list *list)
{
	raw_unmap(list, sizeof *list);
}

/* The line starts "PID (NAME) STATE", and only the name can hold another parenthesis. */
static bool main_thread_has_ended(void)
{
	const int64_t fd = RAW_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC);
	char line[40] = "";

	if (fd < 0)
		return false;

	const int64_t length = RAW_SYSCALL(SYS_read, fd, line, sizeof line);

	RAW_SYSCALL(SYS_close, fd);
	for (int64_t i = length - 3; i > 0; i--)
		if (line[i] == ')')
			return line[i + 2] == 'Z';
	return false;
}

bool fuw_task_has_ended(pid_t pid, pid_t tid)
{
	/* A main thread that has ended keeps its id, and accepts signals, until the others end too. */
	return RAW_SYSCALL(SYS_tgkill, pid, tid, 0) == -ESRCH || (tid == pid && main_thread_has_ended());
}
