/* Opens a recording, and refuses by name whatever is not one. */
#include "recording/file.h"

#include "common/message.h"
#include "core/base/hash.h"
#include "recording/bytes.h"

#include <errno.h>
#include <stdlib.h>

static bool is_damaged(const char *name, const char *fault)
{
	if (fault)
		message("%s is damaged: %s; copy it or record it again", name, fault);
	return fault != NULL;
}

static bool is_unreadable(FILE *stream, const char *name)
{
	if (stream && !ferror(stream))
		return false;
	if (errno == ENOMEM)
		out_of_memory();
	message("cannot read %s: %s; name a file that `fastunwind heap` or `fastunwind profile` wrote", name,
		strerror(errno));
	return true;
}

static bool read_header(struct recording_header *header, size_t taken, FILE *stream, const char *name)
{
	const size_t size = taken + fread((char *)header + taken, 1, sizeof *header - taken, stream);

	if (is_unreadable(stream, name))
		return false;
	if (size < sizeof header->magic || memcmp(header->magic, RECORDING_MAGIC, sizeof header->magic) != 0) {
		message("%s is %s; make one with `fastunwind heap` or `fastunwind profile`", name,
			size ? "not a recording" : "empty, not a recording");
		return false;
	}
	if (is_damaged(name, size < sizeof *header ? "it is cut short" : NULL))
		return false;
	if (header->version > RECORDING_VERSION) {
		message("%s is from a newer version of fastunwind (format %u; this one reads %d); upgrade fastunwind",
			name, header->version, RECORDING_VERSION);
		return false;
	}

	const bool sound = header->version && header->kind >= RECORDING_HEAP && header->kind <= RECORDING_WALL &&
			   header->size <= RECORDING_MAX_SIZE;

	return !is_damaged(name, sound ? NULL : "its header makes no sense");
}

/* Reads at most one byte more than was promised, and takes memory only for what really comes. */
static void read_body(struct byte_buffer *body, FILE *stream, size_t promised)
{
	enum { CHUNK = 1 << 16 };

	for (size_t got = 1; got && body->count <= promised; body->count += got) {
		const size_t left = promised + 1 - body->count;

		body->at = reserve(body->at, &body->capacity, body->count + CHUNK, 1);
		got = fread(body->at + body->count, 1, left < CHUNK ? left : CHUNK, stream);
	}
}

static const char *fault_of(const struct recording_header *header, const struct byte_buffer *body,
			    struct recording *recording)
{
	if (body->count != header->size)
		return body->count < header->size ? "it is cut short" : "it is longer than its header says";
	if (fuw_hash(body->at, body->count, header->kind) != header->checksum)
		return "its checksum is wrong";
	return recording_decode(recording, header->version, body->at, body->count);
}

bool recording_read_stream(struct recording *recording, FILE *stream, const char *name, const void *start, size_t taken)
{
	struct recording_header header;
	struct byte_buffer body = {0};

	memcpy(&header, start, taken);
	if (!read_header(&header, taken, stream, name))
		return false;
	read_body(&body, stream, header.size);
	recording_init(recording, (enum recording_kind)header.kind);

	const bool read = !is_unreadable(stream, name) && !is_damaged(name, fault_of(&header, &body, recording));

	free(body.at);
	if (!read)
		recording_free(recording);
	return read;
}

FILE *recording_open(const char *path)
{
	FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

	if (!stream)
		is_unreadable(stream, path);
	return stream;
}

bool recording_read(struct recording *recording, const char *path)
{
	FILE *stream = recording_open(path);
	const bool read = stream && recording_read_stream(recording, stream, path, "", 0);

	if (stream && stream != stdin)
		fclose(stream);
	return read;
}
