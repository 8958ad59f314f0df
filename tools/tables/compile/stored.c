#include "tables/compile/stored.h"

#include "common/memory.h"
#include "common/message.h"
#include "core/table/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *identity_text(const struct identity *identity)
{
	char *text = allocate(2 * (size_t)identity->size + 1, 1);

	for (size_t i = 0; i < identity->size; i++)
		snprintf(text + 2 * i, 3, "%02x", identity->bytes[i]);
	return text;
}

char *table_path_in(const char *folder, const struct identity *identity)
{
	char *name = identity_text(identity);
	char *path = format_string("%s%s%s.fuw", folder, *folder && strchr(folder, '\0')[-1] == '/' ? "" : "/", name);

	free(name);
	return path;
}

struct identity identity_of_table(const struct table *table)
{
	const struct table_header *header = table_header(table);
	struct identity identity = {.size = header->identity_size, .is_build_id = header->flags & TABLE_HAS_BUILD_ID};

	memcpy(identity.bytes, header->identity, identity.size);
	return identity;
}

/* NULL when the bytes in stored->data are sound. */
static const char *find_fault(struct stored_table *stored, size_t size)
{
	switch (fuw_table_open(&stored->table, stored->data, size)) {
	case TABLE_OK:
		return fuw_table_checksum_holds(&stored->table) ? NULL : "is damaged (wrong checksum); make it again";
	case TABLE_NOT_A_TABLE:
		return "is not a fastunwind table; `fastunwind compile` makes one";
	case TABLE_NEWER:
		return "was made by a newer version of fastunwind; use that version, or make it again with this one";
	case TABLE_CUT_SHORT:
		return size ? "is cut short; make it again" : "is empty; make it again";
	default:
		return "is damaged; make it again";
	}
}

static bool accept_bytes(struct stored_table *stored, size_t size, bool quiet)
{
	const char *fault = find_fault(stored, size);

	if (fault && !quiet)
		message("%s %s", stored->name, fault);
	return !fault;
}

/* Reads no more than the header asks for, so that a large file of another kind costs nothing. -1 sets errno. */
static ssize_t read_bytes(const char *path, uint8_t **data, bool only_header)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct table_header header = {0};
	struct stat status;

	if (fd < 0)
		return -1;

	ssize_t got = fstat(fd, &status) == 0 ? pread(fd, &header, sizeof header, 0) : -1;
	size_t size = 0;

	if (got >= 0) {
		size_t wanted = (size_t)got;

		if (!only_header && memcmp(header.magic, TABLE_MAGIC, sizeof header.magic) == 0 && header.size > wanted)
			wanted = header.size < status.st_size ? header.size : (size_t)status.st_size;
		*data = allocate(wanted + 1, 1);
		while (size < wanted && (got = pread(fd, *data + size, wanted - size, (off_t)size)) > 0)
			size += (size_t)got;
	}

	const int error = errno;

	close(fd);
	errno = error;
	return got < 0 ? -1 : (ssize_t)size;
}

bool stored_read(struct stored_table *stored, const char *path, bool quiet)
{
	*stored = (struct stored_table){.name = format_string("%s", path)};

	const ssize_t size = read_bytes(path, &stored->data, false);

	if (size < 0 && !quiet)
		message("cannot read %s: %s; name a file that `fastunwind compile` made", path, strerror(errno));
	return size >= 0 && accept_bytes(stored, (size_t)size, quiet);
}

bool is_table_file(const char *path)
{
	uint8_t *data = NULL;
	const ssize_t size = read_bytes(path, &data, true);
	const size_t magic_size = sizeof TABLE_MAGIC - 1;
	const bool is_table = size >= (ssize_t)magic_size && memcmp(data, TABLE_MAGIC, magic_size) == 0;

	free(data);
	return is_table;
}

void list_table_folders(struct path_list *folders)
{
	path_list_split(folders, getenv("FASTUNWIND_PATH"), ":");
	path_list_add(folders, format_string("%s", FUW_TABLE_DIR));
}

enum stored_status stored_find(struct stored_table *stored, const struct source *source)
{
	const struct section embedded = fuw_image_embedded_table(&source->image);
	enum stored_status status = STORED_ABSENT;
	struct path_list folders = {0};

	*stored = (struct stored_table){0};
	if (embedded.size) {
		stored->name = format_string("the table embedded in %s", source->path);
		stored->data = memcpy(allocate(embedded.size, 1), embedded.data, embedded.size);
		return accept_bytes(stored, embedded.size, false) ? STORED_OK : STORED_BAD;
	}
	list_table_folders(&folders);
	for (size_t i = 0; i < folders.count && status == STORED_ABSENT; i++) {
		char *path = table_path_in(folders.paths[i], &source->identity);

		if (access(path, F_OK) == 0)
			status = stored_read(stored, path, false) ? STORED_OK : STORED_BAD;
		free(path);
	}
	path_list_free(&folders);
	return status;
}

bool stored_is_for(const struct stored_table *stored, const struct source *source)
{
	if (stored->table.elf_machine != source->image.elf_machine) {
		message("%s was made for another machine than %s; run `fastunwind compile` on that file", stored->name,
			source->path);
		return false;
	}
	if (fuw_table_is_for(&stored->table, &source->identity)) {
		const uint64_t fingerprint = table_header(&stored->table)->fingerprint;

		if (!fingerprint || fingerprint == fuw_image_fingerprint(&source->image))
			return true;
		message("%s was made for other code with the build id of %s; run `fastunwind compile` on that file",
			stored->name, source->path);
		return false;
	}

	const struct identity identity = identity_of_table(&stored->table);
	char *then = identity_text(&identity), *now = identity_text(&source->identity);

	message("%s was made for another build than %s (%s %s, now %s); run `fastunwind compile` on that file",
		stored->name, source->path, identity.is_build_id ? "build id" : "content hash", then, now);
	free(then);
	free(now);
	return false;
}

void stored_free(struct stored_table *stored)
{
	free(stored->data);
	free(stored->name);
	*stored = (struct stored_table){0};
}
