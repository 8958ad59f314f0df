/* Finds a module's table file, and reads it into memory of our own: a mapped file that is cut short raises SIGBUS. */
#include "setup/setup.h"

#include "core/arch/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_TABLE = 1 << 30, FILE_NAME_MAX = 1 + 2 * FUW_BUILD_ID_MAX + sizeof ".fuw" };

static void add_folder(struct table_folders *folders, const char *path, size_t length)
{
	char terminated[PATH_MAX];

	if (!length || length + FILE_NAME_MAX > sizeof terminated || folders->count == TABLE_FOLDERS_MAX)
		return;
	memcpy(terminated, path, length);
	terminated[length] = '\0';
	if (access(terminated, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
		return;
	folders->folders[folders->count].path = path;
	folders->folders[folders->count++].length = length;
}

void fuw_find_table_folders(struct table_folders *folders)
{
	const char *list = getauxval(AT_SECURE) ? NULL : getenv("FASTUNWIND_PATH");

	folders->count = 0;
	while (list && *list) {
		const size_t length = strcspn(list, ":");

		add_folder(folders, list, length);
		list += length + (list[length] == ':');
	}
	add_folder(folders, FUW_TABLE_DIR, sizeof FUW_TABLE_DIR - 1);
}

static enum fuw_table_state check_table(struct table *table, const uint8_t *bytes, size_t size,
					const struct image *image, const struct identity *identity)
{
	switch (fuw_table_open(table, bytes, size)) {
	case TABLE_OK:
		break;
	case TABLE_NOT_A_TABLE:
		return FUW_TABLE_FOREIGN;
	case TABLE_NEWER:
		return FUW_TABLE_NEWER;
	default:
		return FUW_TABLE_DAMAGED;
	}
	if (!fuw_table_checksum_holds(table))
		return FUW_TABLE_DAMAGED;
	if (table->elf_machine != image->elf_machine)
		return FUW_TABLE_FOREIGN;
	return fuw_table_is_for(table, identity) && (!image->segment_count || fuw_table_fits_code(table, image))
		       ? FUW_TABLE_FILE
		       : FUW_TABLE_STALE;
}

static bool read_whole(int fd, uint8_t *bytes, size_t *size)
{
	size_t done = 0;

	while (done < *size) {
		const int64_t got = RAW_SYSCALL(SYS_read, fd, bytes + done, *size - done);

		if (got < 0 && got != -EINTR)
			return false;
		if (!got)
			break;
		done += got > 0 ? (size_t)got : 0;
	}
	*size = done;
	return true;
}

static enum fuw_table_state read_table(int fd, const struct image *image, const struct identity *identity,
				       struct table *table)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
		return FUW_TABLE_UNREADABLE;
	if (!status.st_size || status.st_size > LARGEST_TABLE)
		return FUW_TABLE_DAMAGED;

	const size_t room = (size_t)status.st_size;
	uint8_t *const bytes = raw_map(room);
	size_t size = room;

	if (!bytes)
		return FUW_TABLE_UNREADABLE;

	const enum fuw_table_state state =
		read_whole(fd, bytes, &size) ? check_table(table, bytes, size, image, identity) : FUW_TABLE_UNREADABLE;

	if (state != FUW_TABLE_FILE)
		raw_unmap(bytes, room);
	return state;
}

static void name_table(char *path, const struct table_folders *folders, size_t folder, const struct identity *identity)
{
	char *end = mempcpy(path, folders->folders[folder].path, folders->folders[folder].length);

	*end++ = '/';
	for (size_t i = 0; i < identity->size; i++) {
		*end++ = "0123456789abcdef"[identity->bytes[i] >> 4];
		*end++ = "0123456789abcdef"[identity->bytes[i] & 15];
	}
	memcpy(end, ".fuw", sizeof ".fuw");
}

void fuw_load_table_for(const struct table_folders *folders, const struct identity *identity, const struct image *image,
			struct module_files *files, char *path)
{
	size_t reported = 0;

	for (size_t i = 0; i < folders->count && files->table_state != FUW_TABLE_FILE; i++) {
		name_table(path, folders, i, identity);

		/* Without O_NONBLOCK, a FIFO of that name would hang the host. */
		const int64_t fd =
			RAW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		struct table table;

		if (fd == -ENOENT || fd == -ENOTDIR)
			continue;

		const enum fuw_table_state state =
			fd < 0 ? FUW_TABLE_UNREADABLE : read_table((int)fd, image, identity, &table);

		if (fd >= 0)
			RAW_SYSCALL(SYS_close, fd);
		if (state == FUW_TABLE_FILE)
			files->table = table;
		/* The first file that was refused is reported, unless a later one serves. */
		if (state == FUW_TABLE_FILE || files->table_state == FUW_TABLE_NONE) {
			files->table_state = state;
			reported = i;
		}
	}
	if (files->table_state != FUW_TABLE_NONE) {
		name_table(path, folders, reported, identity);
		files->table_path = path;
	}
}

void fuw_load_table(const struct table_folders *folders, const struct module *module, struct module_files *files,
		    char *path)
{
	struct identity identity;

	if (!folders->count)
		return;
	fuw_image_identity(&module->image, &identity);
	fuw_load_table_for(folders, &identity, &module->image, files, path);
}

const char *fuw_table_state_name(uint32_t state)
{
	static const char names[][56] = {"no table file was found",
					 "uses its embedded table",
					 "uses a table file",
					 "loaded since the last refresh",
					 "the table file cannot be read",
					 "the table is damaged",
					 "the table is stale: it was made for another build",
					 "the table is for another machine, or is not a table",
					 "the table was made by a newer version"};

	return state < sizeof names / sizeof *names ? names[state] : "unknown";
}
