/* The file is read and not mapped, because its runtime may shorten it at any time. */
#include "symbols/jit_formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_SIZE = 256 << 10, TAIL_SIZE = 256 };

/* How far the file has been read. */
struct jit_progress {
	uint64_t taken;		 /* by the reader */
	uint64_t seen;		 /* also counts an unfinished line or record */
	uint8_t tail[TAIL_SIZE]; /* the last bytes that were seen */
	size_t tail_size;
	bool is_jitdump;
	int damage;
	struct perf_map_reader perf_map;
	struct jitdump_reader jitdump;
};

struct jit_file {
	int fd;
	struct jit_progress progress;
	struct jit_history history;
};

static int judge(const struct stat *status, uid_t owner)
{
	const bool is_trusted = owner == JIT_ANY_OWNER || status->st_uid == owner || status->st_uid == 0;

	return S_ISREG(status->st_mode) && is_trusted ? 0 : -EPERM;
}

int fuw_jit_adopt(int fd, uid_t owner, struct jit_file **file)
{
	struct stat status;
	const int result = fstat(fd, &status) == 0 ? judge(&status, owner) : -errno;

	*file = result == 0 ? calloc(1, sizeof **file) : NULL;
	if (!*file) {
		close(fd);
		return result ? result : -ENOMEM;
	}
	(*file)->fd = fd;
	return 0;
}

int fuw_jit_open(const char *path, uid_t owner, struct jit_file **file)
{
	/* What a user names may be a link. */
	const bool follows = owner == JIT_ANY_OWNER;
	struct stat status;

	*file = NULL;
	/* Merely opening a device could act. */
	if (fstatat(AT_FDCWD, path, &status, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0)
		return -errno;
	if (judge(&status, owner) != 0)
		return -EPERM;

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (follows ? 0 : O_NOFOLLOW));

	return fd < 0 ? -errno : fuw_jit_adopt(fd, owner, file);
}

void fuw_jit_close(struct jit_file *file)
{
	if (!file)
		return;
	if (file->fd >= 0)
		close(file->fd);
	fuw_history_free(&file->history);
	free(file);
}

int fuw_jit_reopen(struct jit_file *file, const char *path, uid_t owner)
{
	struct jit_file *fresh;
	const int status = fuw_jit_open(path, owner, &fresh);

	if (!fresh)
		return status;

	const int old_fd = file->fd;

	file->fd = fresh->fd;
	fresh->fd = old_fd;
	fuw_jit_close(fresh);
	return 0;
}

/* Java writes its whole map again each time that it is asked for one. */
static bool was_rewritten(const struct jit_file *file)
{
	const struct jit_progress *progress = &file->progress;
	uint8_t tail[TAIL_SIZE];

	return progress->tail_size &&
	       (pread(file->fd, tail, progress->tail_size, (off_t)(progress->seen - progress->tail_size)) !=
			(ssize_t)progress->tail_size ||
		memcmp(tail, progress->tail, progress->tail_size) != 0);
}

static int take(struct jit_file *file, struct jit_input input)
{
	struct jit_progress *progress = &file->progress;
	const struct bytes given = input.rest;

	if (!progress->taken)
		progress->is_jitdump = fuw_is_jitdump(given);

	const int status = progress->is_jitdump ? fuw_jitdump_read(&progress->jitdump, &input, &file->history)
						: fuw_perf_map_read(&progress->perf_map, &input, &file->history);

	if (status != -ENOMEM) {
		progress->seen = progress->taken + given.size;
		progress->tail_size = fuw_bytes_up_to(given, TAIL_SIZE).size;
		memcpy(progress->tail, given.data + given.size - progress->tail_size, progress->tail_size);
		progress->damage = status;
	}
	progress->taken += given.size - input.rest.size;
	return status;
}

static int read_up_to(struct jit_file *file, uint64_t end, uint64_t time)
{
	struct jit_progress *progress = &file->progress;
	int status = 0;

	for (size_t room = FIRST_READ_SIZE; status == 0 && progress->seen < end && progress->taken < end;) {
		const uint64_t from = progress->taken;
		const size_t wanted = end - from < room ? end - from : room;
		uint8_t *buffer = malloc(wanted);

		if (!buffer)
			return -ENOMEM;

		const ssize_t size = pread(file->fd, buffer, wanted, (off_t)from);

		if (size < 0)
			status = -errno;
		else if ((size_t)size < wanted)
			end = from + (size_t)size;
		if (size > 0)
			status = take(file,
				      (struct jit_input){{buffer, (size_t)size}, time, from + (size_t)size == end});
		free(buffer);
		if (status == 0 && progress->taken == from && wanted == room && (room *= 2) > JIT_RECORD_LIMIT)
			status = progress->damage = -ENOEXEC;
	}
	return status;
}

int fuw_jit_update(struct jit_file *file, uint64_t time)
{
	struct stat status;

	if (file->fd < 0)
		return 0;
	if (fstat(file->fd, &status) != 0)
		return -errno;
	if (was_rewritten(file))
		file->progress = (struct jit_progress){0};
	return file->progress.damage ? file->progress.damage : read_up_to(file, (uint64_t)status.st_size, time);
}

int fuw_jit_finish(struct jit_file *file, uint64_t time)
{
	const int status = fuw_jit_update(file, time);

	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
	return status;
}

const struct jit_code *fuw_jit_find(const struct jit_file *file, uint64_t address, uint64_t time)
{
	return fuw_history_find(&file->history, address, time);
}

const struct jit_code *fuw_jit_code(const struct jit_file *file, size_t number)
{
	return fuw_history_code(&file->history, number);
}
