#include "common/output.h"

#include "common/memory.h"
#include "common/message.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The outputs that have a temporary file. */
static struct output *unfinished;
static pthread_mutex_t unfinished_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_unfinished(void)
{
	pthread_mutex_lock(&unfinished_lock);
}

static void unlock_unfinished(void)
{
	pthread_mutex_unlock(&unfinished_lock);
}

/* The files are the parent's. */
static void forget_unfinished(void)
{
	unfinished = NULL;
	unlock_unfinished();
}

static void remove_unfinished(void)
{
	lock_unfinished();
	for (const struct output *output = unfinished; output; output = output->next)
		unlink(output->temporary);
	unlock_unfinished();
}

/* out_of_memory() ends the program by quick_exit(). */
static void guard_unfinished(void)
{
	pthread_atfork(lock_unfinished, unlock_unfinished, forget_unfinished);
	at_quick_exit(remove_unfinished);
}

static void list_unfinished(struct output *output)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, guard_unfinished);
	lock_unfinished();
	output->next = unfinished;
	unfinished = output;
	unlock_unfinished();
}

static void unlist_unfinished(const struct output *output)
{
	lock_unfinished();
	for (struct output **link = &unfinished; *link; link = &(*link)->next)
		if (*link == output) {
			*link = output->next;
			break;
		}
	unlock_unfinished();
}

static bool fail(struct output *output)
{
	message("cannot write %s: %s; %s", output->path, strerror(errno),
		errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? "make room, or choose another place"
		: errno == ENOMEM ? "free some memory, or raise the limit (ulimit -v)"
				  : "choose a place that you can write to");
	output_abandon(output);
	return false;
}

static FILE *open_temporary(struct output *output)
{
	static atomic_uint serial;

	/* Through a symbolic link, replace the file and keep the link. */
	output->target = realpath(output->path, NULL);
	if (!output->target)
		output->target = format_string("%s", output->path);

	const char *slash = strrchr(output->target, '/');
	const int folder_length = slash ? (int)(slash - output->target) + 1 : 0;

	for (;;) {
		char *name =
			format_string("%.*s.fastunwind-%d-%u.tmp", folder_length, output->target, getpid(), serial++);
		FILE *stream = fopen(name, "wxe");

		if (stream) {
			output->temporary = name;
			list_unfinished(output);
			return stream;
		}
		free(name);
		if (errno != EEXIST)
			return NULL;
	}
}

bool output_open(struct output *output, const char *path)
{
	struct stat status;

	*output = (struct output){.path = path};
	if (!*path) {
		message("the name of the output is empty; name a file");
		return false;
	}
	output->stream =
		stat(path, &status) == 0 && !S_ISREG(status.st_mode) ? fopen(path, "we") : open_temporary(output);
	return output->stream || fail(output);
}

bool output_commit(struct output *output)
{
	const bool written = fflush(output->stream) == 0 && !ferror(output->stream);

	if (!written)
		return fail(output);

	const bool closed = fclose(output->stream) == 0;

	output->stream = NULL;
	if (!closed || (output->temporary && rename(output->temporary, output->target) != 0))
		return fail(output);
	unlist_unfinished(output);
	free(output->temporary);
	free(output->target);
	output->temporary = output->target = NULL;
	return true;
}

void output_abandon(struct output *output)
{
	if (output->stream)
		fclose(output->stream);
	if (output->temporary)
		unlink(output->temporary);
	unlist_unfinished(output);
	free(output->temporary);
	free(output->target);
	*output = (struct output){.path = output->path};
}

/* Gives 0 or an errno value. */
static int make_each_folder(const char *path)
{
	char *partial = format_string("%s/", path);
	struct stat status;
	int error = ENOTDIR;

	for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(partial, 0777) != 0 && errno != EEXIST)
			error = errno;
		*slash = '/';
	}
	free(partial);
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? 0 : error;
}

bool try_making_folders(const char *path)
{
	return make_each_folder(path) == 0;
}

bool make_folders(const char *path)
{
	const int error = make_each_folder(path);

	if (error)
		message("cannot make the folder %s: %s; choose another place", path, strerror(error));
	return !error;
}

bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool would_replace(const char *output, const char *input)
{
	struct stat a, b;

	return stat(output, &a) == 0 && stat(input, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}
