#include "self/crash/writer.h"

#include "core/arch/syscall.h"
#include "core/base/sleep.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>

/* Holds a line with a path of PATH_MAX bytes, all of them escaped. */
enum { SPILL_SIZE = 4 * PATH_MAX };

static const char digits[] = "0123456789abcdef";

static int wait_for_room(const struct raw_writer *writer)
{
	struct pollfd room = {.fd = writer->fd, .events = POLLOUT};
	struct timespec limit = timespec_of(writer->patience_ms * NS_PER_MS);
	const int64_t ready = RAW_SYSCALL(SYS_ppoll, &room, 1, writer->patience_ms ? &limit : NULL);

	return ready == 0 ? -ETIMEDOUT : 0;
}

static void flush(struct raw_writer *writer)
{
	const char *bytes = writer->spill ? writer->spill : writer->line;
	bool must_wait = writer->patience_ms != 0;

	for (size_t done = 0; done < writer->length && !writer->error;) {
		if (must_wait && (writer->error = wait_for_room(writer)) != 0)
			break;

		const int64_t written = RAW_SYSCALL(SYS_write, writer->fd, bytes + done, writer->length - done);

		if (written > 0)
			done += (size_t)written;
		else if (written == -EAGAIN)
			must_wait = true;
		else if (written != -EINTR)
			writer->error = written ? (int)written : -EIO;
	}
	writer->length = 0;
}

static void put(struct raw_writer *writer, char byte)
{
	if (!writer->spill && writer->length == sizeof writer->line && (writer->spill = raw_map(SPILL_SIZE)) != NULL)
		__builtin_memcpy(writer->spill, writer->line, sizeof writer->line);
	/* With no room left, a line in pieces is better than half a path. */
	if (writer->length == (writer->spill ? SPILL_SIZE : sizeof writer->line))
		flush(writer);
	(writer->spill ? writer->spill : writer->line)[writer->length++] = byte;
}

static void put_word(struct raw_writer *writer, const char *word)
{
	while (*word)
		put(writer, *word++);
}

static void put_key(struct raw_writer *writer, const char *key)
{
	put(writer, ' ');
	put_word(writer, key);
	put(writer, '=');
}

static void put_number(struct raw_writer *writer, uint64_t value, uint64_t base)
{
	uint64_t unit = 1;

	while (value / unit >= base)
		unit *= base;
	for (; unit; unit /= base)
		put(writer, digits[value / unit % base]);
}

static void put_hex_byte(struct raw_writer *writer, uint8_t byte)
{
	put(writer, digits[byte >> 4]);
	put(writer, digits[byte & 15]);
}

void fuw_raw_begin(struct raw_writer *writer, const char *kind)
{
	put_word(writer, "fuw:");
	put_number(writer, RAW_TRACE_VERSION, 10);
	put(writer, ' ');
	put_number(writer, writer->tid, 10);
	put(writer, '.');
	put_number(writer, writer->serial, 10);
	put(writer, ' ');
	put_word(writer, kind);
}

void fuw_raw_number(struct raw_writer *writer, const char *key, int64_t value)
{
	put_key(writer, key);
	if (value < 0)
		put(writer, '-');
	put_number(writer, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
}

void fuw_raw_address(struct raw_writer *writer, const char *key, uint64_t value)
{
	put_key(writer, key);
	put_word(writer, "0x");
	put_number(writer, value, 16);
}

static bool stands_for_itself(char byte)
{
	return (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9') || byte == '/' || byte == '.' ||
	       byte == '_' || byte == '+' || byte == '-';
}

void fuw_raw_text(struct raw_writer *writer, const char *key, const char *value)
{
	put_key(writer, key);
	for (; *value; value++) {
		if (stands_for_itself(*value)) {
			put(writer, *value);
		} else {
			put(writer, '%');
			put_hex_byte(writer, (uint8_t)*value);
		}
	}
}

void fuw_raw_send(struct raw_writer *writer)
{
	put(writer, '\n');
	flush(writer);
	if (writer->spill)
		raw_unmap(writer->spill, SPILL_SIZE);
	writer->spill = NULL;
}

static void put_flags(struct raw_writer *writer, uint8_t flags)
{
	static const char letters[] = {'i', 's', 'd', 'f'}; /* in the order of enum fuw_frame_flag */

	if (flags & ((1u << sizeof letters) - 1))
		put_key(writer, "flags");
	for (size_t bit = 0; bit < sizeof letters; bit++)
		if (flags & (1u << bit))
			put(writer, letters[bit]);
}

static void put_module(struct raw_writer *writer, uint64_t pc, const struct fuw_module *module)
{
	fuw_raw_address(writer, "offset", pc - module->bias);
	if (module->build_id_size)
		put_key(writer, "build");
	for (size_t i = 0; i < module->build_id_size && i < sizeof module->build_id; i++)
		put_hex_byte(writer, module->build_id[i]);
	if (module->path)
		fuw_raw_text(writer, "module", module->path);
	else
		fuw_raw_text(writer, "code", module->code_name);
}

void fuw_raw_frame(struct raw_writer *writer, size_t position, uint64_t pc, uint8_t flags,
		   const struct fuw_module *module)
{
	fuw_raw_begin(writer, "frame");
	fuw_raw_number(writer, "n", (int64_t)position);
	fuw_raw_address(writer, "pc", pc);
	put_flags(writer, flags);
	if (module)
		put_module(writer, pc, module);
	fuw_raw_send(writer);
}

int fuw_raw_end(struct raw_writer *writer, size_t frames, uint32_t stop)
{
	fuw_raw_begin(writer, "end");
	fuw_raw_number(writer, "frames", (int64_t)frames);
	fuw_raw_text(writer, "stop", fuw_stop_name(stop));
	fuw_raw_send(writer);
	return writer->error;
}
