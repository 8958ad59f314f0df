#include "target/proc.h"

#include "common/memory.h"
#include "target/registers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FLAG_EXITING = 0x4, FLAG_SIGNALED = 0x400, FLAG_KERNEL_THREAD = 0x200000 };

/* Takes the path over. Gives the length of the terminated text, or a negative errno value. */
static ssize_t read_start(char *path, char *text, size_t room)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, text, room - 1);

	text[length > 0 ? length : 0] = '\0';
	if (length < 0)
		length = -errno;
	if (fd >= 0)
		close(fd);
	free(path);
	return length;
}

static const char *state_name(char letter)
{
	switch (letter) {
	case 'R':
		return "running";
	case 'S':
		return "sleeping";
	case 'D':
	case 'I':
		return "uninterruptible";
	case 'T':
		return "stopped";
	case 't':
		return "traced";
	case 'Z':
	case 'X':
		return "exited";
	default:
		return "unknown";
	}
}

struct task_state proc_describe(pid_t pid, struct task *thread)
{
	struct task_state state = {.letter = 'X'};
	unsigned int flags = 0;
	char text[512];

	read_start(format_string("/proc/%d/task/%d/stat", pid, thread->tid), text, sizeof text);

	/* The name may hold any byte, but no later field holds a parenthesis. */
	const char *name = strchr(text, '('), *end = strrchr(text, ')');

	if (name && end > name && sscanf(end, ") %c %d %*d %*d %*d %*d %u", &state.letter, &state.parent, &flags) == 3)
		snprintf(thread->name, sizeof thread->name, "%.*s", (int)(end - name - 1), name + 1);
	thread->state = state_name(state.letter);
	state.is_ending = task_has_ended(state) || flags & (FLAG_EXITING | FLAG_SIGNALED);
	state.is_kernel_thread = flags & FLAG_KERNEL_THREAD;
	return state;
}

struct task_state proc_state(pid_t pid, pid_t tid)
{
	return proc_describe(pid, &(struct task){.tid = tid});
}

int64_t proc_status_number(pid_t tid, const char *key)
{
	char text[8192];
	const ssize_t length = read_start(format_string("/proc/%d/status", tid), text, sizeof text);

	for (const char *line = text; (line = strchr(line, '\n')) != NULL;)
		if (strncmp(++line, key, strlen(key)) == 0)
			return strtoll(line + strlen(key), NULL, 10);
	return length < 0 ? length : -ENOENT;
}

/* The last of the numbers after a key, or -1. */
static int64_t last_number(const char *status, const char *key)
{
	const char *at = strstr(status, key);
	int64_t number = -1;
	char *end;

	for (at = at ? at + strlen(key) : ""; *at == '\t'; at = end)
		number = strtoll(at + 1, &end, 10);
	return number;
}

bool proc_identify(pid_t pid, struct process_identity *identity)
{
	enum { START_FIELD = 20 }; /* after the name */
	char text[4096];
	struct timespec since_boot;

	if (read_start(format_string("/proc/%d/status", pid), text, sizeof text) <= 0)
		return false;

	const int64_t own_pid = last_number(text, "\nNStgid:");

	*identity =
		(struct process_identity){own_pid > 0 ? (pid_t)own_pid : pid, (uid_t)last_number(text, "\nUid:"), 0};
	read_start(format_string("/proc/%d/stat", pid), text, sizeof text);

	const char *field = strrchr(text, ')');

	for (int i = 0; field && i < START_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (!field || clock_gettime(CLOCK_BOOTTIME, &since_boot) != 0)
		return false;
	identity->start = time(NULL) - since_boot.tv_sec + strtoll(field, NULL, 10) / sysconf(_SC_CLK_TCK) - 1;
	return true;
}

pid_t proc_own_tid(pid_t tid)
{
	char text[4096];

	read_start(format_string("/proc/%d/status", tid), text, sizeof text);

	const int64_t own = last_number(text, "\nNSpid:");

	return own > 0 ? (pid_t)own : tid;
}

/* Takes the path over. */
static pid_t *list_ids(char *path, size_t *count)
{
	DIR *folder = opendir(path);
	pid_t *tids = NULL;
	size_t capacity = 0;

	*count = 0;
	for (const struct dirent *entry; folder && (entry = readdir(folder)) != NULL;) {
		if (*entry->d_name < '1' || *entry->d_name > '9')
			continue;
		tids = reserve(tids, &capacity, *count + 1, sizeof *tids);
		tids[(*count)++] = (pid_t)strtol(entry->d_name, NULL, 10);
	}
	if (folder)
		closedir(folder);
	free(path);
	return tids;
}

pid_t *proc_list_threads(pid_t pid, size_t *count)
{
	return list_ids(format_string("/proc/%d/task", pid), count);
}

pid_t *proc_list_processes(size_t *count)
{
	return list_ids(format_string("/proc"), count);
}

/* The first thing that a thread gets when its process ends is a SIGKILL of its own. */
static bool is_being_killed(pid_t tid)
{
	char text[8192];

	read_start(format_string("/proc/%d/status", tid), text, sizeof text);

	const char *pending = strstr(text, "\nSigPnd:");

	return !pending || strtoull(pending + strlen("\nSigPnd:"), NULL, 16) >> (SIGKILL - 1) & 1;
}

bool proc_is_ending(pid_t pid)
{
	size_t count, ending = 0;
	pid_t *tids = proc_list_threads(pid, &count);

	while (ending < count && (is_being_killed(tids[ending]) || proc_state(pid, tids[ending]).is_ending))
		ending++;
	free(tids);
	return ending == count;
}

bool proc_blocked_registers(pid_t tid, uint16_t elf_machine, struct fuw_snapshot *snapshot)
{
	char text[256];

	read_start(format_string("/proc/%d/syscall", tid), text, sizeof text);
	return take_blocked_registers(snapshot, elf_machine, text);
}

bool proc_runs_32_bit_program(pid_t tid)
{
	char text[EI_NIDENT + 1] = "";

	return read_start(format_string("/proc/%d/exe", tid), text, sizeof text) == EI_NIDENT &&
	       text[EI_CLASS] == ELFCLASS32;
}

char *proc_link(pid_t tid, const char *name)
{
	char *path = format_string("/proc/%d/%s", tid, name), text[PATH_MAX];
	const ssize_t length = readlink(path, text, sizeof text);

	free(path);
	return length > 0 ? format_string("%.*s", (int)length, text) : NULL;
}

int proc_ptrace_scope(void)
{
	char text[16];

	return read_start(format_string("/proc/sys/kernel/yama/ptrace_scope"), text, sizeof text) > 0 ? *text - '0'
												      : -1;
}
