#include "sources/proc/threads.h"

#include "target/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_in_thread(const struct watched_process *process, pid_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/task/%d/%s", process->pid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Takes no more than half of the descriptors that we may have. */
static int keep_open(const struct watched_process *process, pid_t tid, const char *name)
{
	const int fd = open_in_thread(process, tid, name);
	struct rlimit limit;

	if (fd < 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0 || (rlim_t)fd < limit.rlim_cur / 2)
		return fd;
	close(fd);
	return -1;
}

static void add_new_threads(struct watched_process *process)
{
	struct index known = {0};
	size_t count;
	pid_t *tids = proc_list_threads(process->pid, &count);

	for (size_t i = 0; i < process->threads.count; i++)
		index_intern(&known, (uint32_t)process->threads.at[i].tid, 0, i);
	for (size_t i = 0; i < count; i++)
		if (index_intern(&known, (uint32_t)tids[i], 0, process->threads.count) == process->threads.count)
			APPEND(process->threads,
			       (struct watched_thread){.tid = tids[i],
						       .schedule_fd = keep_open(process, tids[i], "schedstat"),
						       .is_new = true});
	index_free(&known);
	free(tids);
}

static void close_thread(const struct watched_thread *thread)
{
	if (thread->schedule_fd >= 0)
		close(thread->schedule_fd);
}

bool watched_list_threads(struct watched_process *process)
{
	struct stat status;
	size_t kept = 0;
	char path[32];

	for (size_t i = 0; i < process->threads.count; i++)
		if (process->threads.at[i].has_ended)
			close_thread(&process->threads.at[i]);
		else
			process->threads.at[kept++] = process->threads.at[i];

	/* If one thread has ended and another begun, their number is the same. */
	const bool has_lost_threads = kept < process->threads.count;

	process->threads.count = kept;
	snprintf(path, sizeof path, "/proc/%d/task", process->pid);
	if (stat(path, &status) != 0)
		return false;
	if (has_lost_threads || status.st_nlink != process->listed_links)
		add_new_threads(process);
	process->listed_links = status.st_nlink;
	return true;
}

void watched_close(struct watched_process *process)
{
	for (size_t i = 0; i < process->threads.count; i++)
		close_thread(&process->threads.at[i]);
	free(process->threads.at);
	*process = (struct watched_process){.pid = process->pid};
}

static int read_line(int fd, char line[PROC_LINE_SIZE])
{
	const ssize_t length = fd < 0 ? -1 : pread(fd, line, PROC_LINE_SIZE - 1, 0);

	line[length > 0 ? length : 0] = '\0';
	return length < 0 ? errno : 0;
}

static int read_line_of(const struct watched_process *process, pid_t tid, const char *name, char line[PROC_LINE_SIZE])
{
	const int fd = open_in_thread(process, tid, name), error = read_line(fd, line);

	if (fd >= 0)
		close(fd);
	return error;
}

struct schedule watched_schedule(const struct watched_process *process, const struct watched_thread *thread)
{
	char line[PROC_LINE_SIZE], *rest;
	struct schedule schedule;

	if (thread->schedule_fd >= 0)
		read_line(thread->schedule_fd, line);
	else
		read_line_of(process, thread->tid, "schedstat", line);
	/* The time on a CPU, the time spent waiting for one, and the turns. */
	schedule.cpu_ns = strtoull(line, &rest, 10);
	strtoull(rest, &rest, 10);
	schedule.turns = strtoull(rest, NULL, 10);
	return schedule;
}

int watched_system_call(const struct watched_process *process, const struct watched_thread *thread,
			char line[PROC_LINE_SIZE])
{
	return read_line_of(process, thread->tid, "syscall", line);
}
