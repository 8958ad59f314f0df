#include "sources/perf/catch.h"

#include "core/base/hash.h"
#include "sources/proc/read.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED_MARK " (deleted)"

enum { MOST_OPEN_FILES = 24 };

/* Takes the path over. Only the very file that was mapped is opened, since opening a device can have effects. */
static int open_if_mapped(char *path, uint64_t inode)
{
	struct stat status;
	const bool is_it = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == inode;
	const int fd = is_it ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;

	free(path);
	return fd;
}

static int open_by_descriptor(pid_t pid, uint64_t inode)
{
	char *path = format_string("/proc/%d/fd", pid);
	DIR *folder = opendir(path);
	int fd = -1;

	for (const struct dirent *entry; fd < 0 && folder && (entry = readdir(folder)) != NULL;)
		fd = open_if_mapped(format_string("%s/%s", path, entry->d_name), inode);
	if (folder)
		closedir(folder);
	free(path);
	return fd;
}

/* The first way needs privilege. */
static int open_mapped(pid_t pid, const struct mapping *mapping)
{
	int fd = open_if_mapped(
		format_string("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end),
		mapping->inode);

	if (fd < 0)
		fd = open_if_mapped(format_string("/proc/%d/root%s", pid, mapping->path), mapping->inode);
	if (fd < 0)
		fd = open_if_mapped(format_string("/proc/%d/exe", pid), mapping->inode);
	if (fd < 0 && strstr(mapping->path, DELETED_MARK))
		fd = open_by_descriptor(pid, mapping->inode);
	return fd;
}

/* Gives 0 for a failure, as an event has it. Takes the path over. */
static int open_handle(char *path, int flags)
{
	const int fd = open(path, flags | O_CLOEXEC);

	free(path);
	return fd > 0 ? fd : 0;
}

/* The file's debug file may lie on any of its mounts, and those go with the namespace's last process. */
static void catch_mounts(struct event *event)
{
	char *path = format_string("/proc/%d/ns/mnt", event->pid);
	struct stat theirs, ours;

	if (stat(path, &theirs) != 0 || stat("/proc/self/ns/mnt", &ours) != 0 || theirs.st_ino == ours.st_ino) {
		free(path);
		return;
	}
	event->namespace_fd = open_handle(path, O_RDONLY);
	event->root_fd = open_handle(format_string("/proc/%d/root", event->pid), O_PATH | O_DIRECTORY);
}

static void catch_file(struct catcher *catcher, struct event *event)
{
	const struct mapping *mapping = &event->mapping;
	const size_t known = catcher->seen_files.count;

	if (!mapping->inode || *mapping->path != '/' || catcher->open_count >= MOST_OPEN_FILES)
		return;
	if (index_intern(&catcher->seen_files, fuw_hash(mapping->path, strlen(mapping->path), mapping->inode), 0,
			 known) < known)
		return;

	const int fd = open_mapped(event->pid, mapping);

	event->file_fd = fd > 0 ? fd : 0;
	catcher->open_count += fd > 0;
	if (fd > 0)
		catch_mounts(event);
}

/* The kernel tells of exec before the arguments are in place. They are, by the time that libraries are mapped. */
static void catch_command(struct catcher *catcher, struct event *event)
{
	struct awaited_program *awaited = &catcher->awaited[(uint32_t)event->pid % AWAITED_PROGRAMS];
	char name[sizeof awaited->name];

	if (event->kind == EVENT_EXEC) {
		awaited->pid = event->pid;
		snprintf(awaited->name, sizeof awaited->name, "%s", event->name);
	} else if (awaited->pid == event->pid &&
		   read_command_line(event->pid, catcher->command, sizeof catcher->command)) {
		/* A process with another name has called exec again. */
		if (read_thread_name(event->pid, event->pid, name, sizeof name) && strcmp(name, awaited->name) == 0)
			event->name = catcher->command;
		awaited->pid = 0;
	}
}

void catch_notice(struct catcher *catcher, struct event *event)
{
	if (event->kind == EVENT_MAP)
		catch_file(catcher, event);
	if (event->kind == EVENT_MAP || event->kind == EVENT_EXEC)
		catch_command(catcher, event);
}

void catch_hand_over(struct catcher *catcher, const struct event *event, struct catalog *catalog)
{
	if (!event->file_fd)
		return;

	char *path = format_string("%s", event->mapping.path);
	char *root = event->root_fd ? format_string("/proc/self/fd/%d", event->root_fd) : NULL;
	const size_t length = strlen(path), mark = strlen(DELETED_MARK);

	if (length > mark && strcmp(path + length - mark, DELETED_MARK) == 0)
		path[length - mark] = '\0';
	catalog_take(catalog,
		     &(struct file_clues){.path = path, .inode = event->mapping.inode, .pid = event->pid, .root = root},
		     event->file_fd);
	close(event->file_fd);
	if (event->root_fd)
		close(event->root_fd);
	if (event->namespace_fd)
		close(event->namespace_fd);
	catcher->open_count--;
	free(root);
	free(path);
}

void catcher_free(struct catcher *catcher)
{
	index_free(&catcher->seen_files);
}
