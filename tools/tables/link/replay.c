#include "tables/link/replay.h"

#include "common/message.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_all(int from, int to)
{
	char buffer[65536];
	ssize_t size;

	while ((size = read(from, buffer, sizeof buffer)) > 0)
		if (write(to, buffer, (size_t)size) != size)
			return false;
	return size == 0;
}

static bool replace_with_copy(int fd, const char *name)
{
	const int copy = memfd_create("input", MFD_CLOEXEC);
	const bool done = copy >= 0 && copy_all(fd, copy) && dup2(copy, fd) == fd && lseek(fd, 0, SEEK_SET) == 0;

	if (!done)
		message("cannot keep %s for the second link: %s; put it into a file", name, strerror(errno));
	if (copy >= 0)
		close(copy);
	return done;
}

/* The descriptor that a path names, or -1. */
static int descriptor_of(const char *path)
{
	static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};

	for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
		if (strncmp(path, folders[i], strlen(folders[i])) != 0)
			continue;

		char *end;
		const long fd = strtol(path + strlen(folders[i]), &end, 10);

		return !*end && fd >= 0 && fd <= INT_MAX ? (int)fd : -1;
	}
	return strcmp(path, "/dev/stdin") == 0 ? STDIN_FILENO : -1;
}

bool replay_arguments(char *const *argv)
{
	for (; *argv; argv++) {
		const int fd = descriptor_of(*argv + (**argv == '@'));
		struct stat status;

		if (fd >= 0 && fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
		    (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY && !replace_with_copy(fd, *argv))
			return false;
	}
	return true;
}

bool has_named_pipe(char *const *argv)
{
	struct stat status;

	for (; *argv; argv++)
		if (descriptor_of(*argv) < 0 && strncmp(*argv, "/dev/", strlen("/dev/")) != 0 &&
		    stat(*argv, &status) == 0 && S_ISFIFO(status.st_mode))
			return true;
	return false;
}

bool replay_standard_input(void)
{
	static bool is_copied;

	if (is_copied)
		return lseek(STDIN_FILENO, 0, SEEK_SET) == 0;
	is_copied = replace_with_copy(STDIN_FILENO, "standard input");
	return is_copied;
}
