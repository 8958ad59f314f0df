#include "target/unpack.h"

#include "common/memory.h"
#include "common/message.h"

#include <archive.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 1 << 16 };

#define LIBARCHIVE "libarchive.so.13"
#define ARCHIVE_CALLS(EACH)                     \
	EACH(archive_read_new)                  \
	EACH(archive_read_support_filter_gzip)  \
	EACH(archive_read_support_filter_lz4)   \
	EACH(archive_read_support_filter_xz)    \
	EACH(archive_read_support_filter_zstd)  \
	EACH(archive_read_support_format_raw)   \
	EACH(archive_read_support_format_empty) \
	EACH(archive_read_open_fd)              \
	EACH(archive_read_next_header)          \
	EACH(archive_read_data)                 \
	EACH(archive_error_string)              \
	EACH(archive_read_free)
#define DECLARE_CALL(name) __typeof__(&name) name;
#define FIND_CALL(name) is_whole = is_whole && (calls->name = (__typeof__(&name))dlsym(library, #name)) != NULL;

struct archive_calls {
	ARCHIVE_CALLS(DECLARE_CALL)
};

/* Linking it, and the dozen libraries that it needs, would add 3 ms to the start of every command. */
static bool load_libarchive(struct archive_calls *calls)
{
	void *library = dlopen(LIBARCHIVE, RTLD_NOW);
	bool is_whole = library != NULL;

	ARCHIVE_CALLS(FIND_CALL)
	return is_whole;
}

/* Most of a core is zeros, which take no room as holes. */
static bool write_block(int fd, const uint8_t *block, size_t size, off_t offset)
{
	if (!*block && memcmp(block, block + 1, size - 1) == 0)
		return true;
	for (ssize_t done; size; block += done, size -= (size_t)done, offset += done)
		if ((done = pwrite(fd, block, size, offset)) < 0)
			return false;
	return true;
}

static bool copy_out(const struct archive_calls *calls, struct archive *archive, int fd, const char *name, int copy)
{
	uint8_t *block = allocate(BLOCK, 1);
	struct archive_entry *entry;
	bool is_written = true;
	off_t size = 0;
	ssize_t got = calls->archive_read_open_fd(archive, fd, BLOCK);

	if (got == ARCHIVE_OK)
		got = calls->archive_read_next_header(archive, &entry);
	for (bool goes_on = got == ARCHIVE_OK; goes_on && (got = calls->archive_read_data(archive, block, BLOCK)) > 0;
	     size += got) {
		is_written = write_block(copy, block, (size_t)got, size);
		goes_on = is_written && (size || memcmp(block, ELFMAG, SELFMAG) == 0);
	}
	free(block);
	if (!is_written || ftruncate(copy, size) != 0) {
		message("cannot unpack %s: %s; name a folder with more room in TMPDIR", name, strerror(errno));
		return false;
	}
	if (got >= 0)
		return true;

	const char *cause = calls->archive_error_string(archive);

	message("%s%s is cut short or damaged (%s); copy it again", size ? "warning: " : "", name,
		cause ? cause : "unknown cause");
	return size != 0;
}

/* Not in /tmp, which is often memory. */
static int open_temporary_file(const char *name)
{
	const char *given = getenv("TMPDIR"), *folder = given && *given ? given : "/var/tmp";
	char *path = format_string("%s/fastunwind-XXXXXX", folder);
	const int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		message("cannot unpack %s into %s: %s; name another folder in TMPDIR", name, folder, strerror(errno));
	else
		unlink(path);
	free(path);
	return fd;
}

int unpack_core(int fd, const char *name)
{
	struct archive_calls calls;

	if (!load_libarchive(&calls)) {
		message("cannot unpack %s without " LIBARCHIVE "; install libarchive, or give a plain core file", name);
		return -1;
	}

	struct archive *archive = calls.archive_read_new();

	if (!archive)
		out_of_memory();
	calls.archive_read_support_filter_gzip(archive);
	calls.archive_read_support_filter_lz4(archive);
	calls.archive_read_support_filter_xz(archive);
	calls.archive_read_support_filter_zstd(archive);
	calls.archive_read_support_format_raw(archive);
	calls.archive_read_support_format_empty(archive);

	int copy = open_temporary_file(name);

	if (copy >= 0 && !copy_out(&calls, archive, fd, name, copy)) {
		close(copy);
		copy = -1;
	}
	calls.archive_read_free(archive);
	return copy;
}
