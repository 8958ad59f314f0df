#include "sources/wall/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_SIZE = 192, NOT_WAITING = -1 };

struct watched_thread {
	pid_t tid;
	int syscall_fd, schedule_fd;
	int64_t entry;		  /* of its present wait, or NOT_WAITING */
	char schedule[LINE_SIZE]; /* its times and turns on a CPU: while they stand still, so does its stack */
};

void observer_init(struct observer *observer, size_t depth)
{
	recording_init(&observer->waits, RECORDING_WALL);
	observer->files.recording = &observer->waits;
	observer->depth = depth;
}

void observer_free(struct observer *observer)
{
	code_files_free(&observer->files);
	index_free(&observer->entry_index);
	recording_free(&observer->waits);
}

/* Explains errno, unless it only says that the thread has ended. */
static void note_failure(struct observer *observer, const struct watched_process *watched)
{
	if (errno != ENOENT && errno != ESRCH)
		recording_note(&observer->waits, "some waits of process %d were not sampled: %s; %s", watched->map.pid,
			       strerror(errno),
			       errno == EMFILE ? "raise the limit on open files" : "that needs the right to debug it");
}

bool watched_open(struct watched_process *watched, struct observer *observer, pid_t pid, uint32_t process)
{
	char *path = format_string("/proc/%d/task", pid);

	*watched = (struct watched_process){.process = process, .map.pid = pid, .tasks = opendir(path)};
	if (!watched->tasks)
		note_failure(observer, watched);
	free(path);
	return watched->tasks;
}

static void close_thread(const struct watched_thread *thread)
{
	if (thread->syscall_fd >= 0)
		close(thread->syscall_fd);
	if (thread->schedule_fd >= 0)
		close(thread->schedule_fd);
}

void watched_close(struct watched_process *watched)
{
	for (size_t i = 0; i < watched->threads.count; i++)
		close_thread(&watched->threads.at[i]);
	free(watched->threads.at);
	code_map_free(&watched->map);
	closedir(watched->tasks);
}

static int open_in_task(const struct watched_process *watched, pid_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof path, "%d/%s", tid, name);
	return openat(dirfd(watched->tasks), path, O_RDONLY | O_CLOEXEC);
}

static void add_new_threads(struct watched_process *watched, struct observer *observer)
{
	struct index known = {0};

	for (size_t i = 0; i < watched->threads.count; i++)
		index_intern(&known, (uint64_t)watched->threads.at[i].tid, 0, i);
	rewinddir(watched->tasks);
	for (const struct dirent *task; (task = readdir(watched->tasks));) {
		struct watched_thread thread = {.tid = (pid_t)strtol(task->d_name, NULL, 10), .entry = NOT_WAITING};

		if (!thread.tid ||
		    index_intern(&known, (uint64_t)thread.tid, 0, watched->threads.count) < watched->threads.count)
			continue;
		thread.schedule_fd = open_in_task(watched, thread.tid, "schedstat");
		thread.syscall_fd = open_in_task(watched, thread.tid, "syscall");
		if (thread.syscall_fd < 0)
			note_failure(observer, watched);
		APPEND(watched->threads, thread);
	}
	index_free(&known);
}

static bool read_line(int fd, char *line)
{
	const ssize_t length = pread(fd, line, LINE_SIZE - 1, 0);

	line[length > 0 ? length : 0] = '\0';
	return length > 0;
}

/* A kernel that keeps no such statistics has no file, or zeros in it. */
static bool schedule_is_unchanged(struct watched_thread *thread)
{
	char line[LINE_SIZE] = {0};
	const bool is_unchanged = read_line(thread->schedule_fd, line) && strcmp(line, "0 0 0\n") != 0 &&
				  strcmp(line, thread->schedule) == 0;

	memcpy(thread->schedule, line, sizeof line);
	return is_unchanged;
}

static bool still_waits(struct watched_thread *thread, const char *call)
{
	const bool has_schedule = *thread->schedule && strcmp(thread->schedule, "0 0 0\n") != 0;
	char line[LINE_SIZE];

	return read_line(thread->syscall_fd, line) && strcmp(line, call) == 0 &&
	       (!has_schedule || schedule_is_unchanged(thread));
}

/* Gives the entry for the wait whose stack was just copied. What a thread that has moved on left there is not used. */
static uint32_t find_wait(struct watched_process *watched, struct observer *observer, struct watched_thread *thread,
			  const char *call)
{
	struct waiting_thread *copy = &observer->scratch;
	const uint64_t copy_start = copy->window_start;
	struct recorded_entry entry = {.process = watched->process};
	bool is_sound = still_waits(thread, call);

	if (is_sound) {
		waiting_walk(copy, &watched->map, &observer->files, observer->depth, &entry);
		is_sound = copy->window_start == copy_start || still_waits(thread, call);
	}
	if (!is_sound) {
		waiting_walk(copy, &watched->map, &observer->files, 1, &entry);
		entry.stop = FUW_STOP_UNREADABLE;
	}

	const uint32_t at = index_intern(&observer->entry_index, (uint64_t)entry.stack << 32 | entry.stop,
					 entry.process, observer->waits.entries.count);

	if (at == observer->waits.entries.count)
		recording_add_entry(&observer->waits, &entry);
	thread->entry = is_sound ? (int64_t)at : NOT_WAITING;
	return at;
}

/* False once the thread has ended. */
static bool look_at(struct watched_process *watched, struct observer *observer, struct watched_thread *thread,
		    uint64_t ticks, uint64_t *running)
{
	char call[LINE_SIZE];

	if (thread->syscall_fd < 0 || thread->tid == observer->held_thread)
		return true;
	if (schedule_is_unchanged(thread) && thread->entry != NOT_WAITING) {
		observer->waits.entries.at[thread->entry].values[VALUE_COUNT] += ticks;
		return true;
	}
	thread->entry = NOT_WAITING;
	if (!read_line(thread->syscall_fd, call)) {
		const bool has_ended = errno == ESRCH || errno == ENOENT;

		note_failure(observer, watched);
		return !has_ended;
	}
	if (*call == 'r') {
		*running += ticks;
	} else if (waiting_copy(&observer->scratch, thread->tid, call)) {
		const uint32_t at = find_wait(watched, observer, thread, call);

		observer->waits.entries.at[at].values[VALUE_COUNT] += ticks;
	}
	return true;
}

bool watched_look(struct watched_process *watched, struct observer *observer, uint64_t ticks, uint64_t *running)
{
	struct stat status = {0};
	size_t kept = 0;

	if (fstat(dirfd(watched->tasks), &status) != 0 || status.st_nlink <= 2)
		return false;
	if (status.st_nlink != watched->listed_links)
		add_new_threads(watched, observer);
	watched->listed_links = status.st_nlink;
	for (size_t i = 0; i < watched->threads.count; i++)
		if (look_at(watched, observer, &watched->threads.at[i], ticks, running)) {
			watched->threads.at[kept++] = watched->threads.at[i];
		} else {
			close_thread(&watched->threads.at[i]);
			watched->listed_links = 0;
		}
	watched->threads.count = kept;
	return true;
}
