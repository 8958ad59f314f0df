#include "symbolize/raw.h"

#include "common/memory.h"
#include "symbolize/digits.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[] = {[RAW_CRASH] = "crash",	  [RAW_THREAD] = "thread", [RAW_FRAME] = "frame",
					 [RAW_REPEAT] = "repeat", [RAW_OMIT] = "omit",	   [RAW_END] = "end"};

/* Which of the values that must be there have been seen. */
struct seen {
	bool index, pc, offset;
};

static size_t digits_at(const char *at, const char *end)
{
	size_t count = 0;

	while (at + count < end && isdigit((unsigned char)at[count]))
		count++;
	return count;
}

/* Reads a number and the character that follows it. */
static bool take_number(const char **at, const char *end, char follower, uint64_t *number)
{
	const size_t length = digits_at(*at, end);

	if (*at + length == end || (*at)[length] != follower || !parse_digits(*at, length, 10, number))
		return false;
	*at += length + 1;
	return true;
}

/* Finds "fuw:VERSION ", and in our version the id too. Gives where it starts, and where the kind does. */
static const char *find_marker(const char *line, const char *end, struct raw_line *raw, const char **rest)
{
	for (const char *at = line; (at = memchr(at, ':', (size_t)(end - at)));) {
		*rest = ++at;
		if (at - line >= 4 && strncasecmp(at - 4, "fuw", 3) == 0 &&
		    take_number(rest, end, ' ', &raw->version) &&
		    (raw->version > RAW_VERSION ||
		     (raw->version == RAW_VERSION && take_number(rest, end, '.', &raw->tid) &&
		      take_number(rest, end, ' ', &raw->serial))))
			return at - 4;
	}
	return NULL;
}

static bool is_field_byte(char byte)
{
	return isalnum((unsigned char)byte) || (byte && strchr("/._+-%= ", byte));
}

/* In place. */
static bool decode_text(char *text, const char **result)
{
	uint64_t byte;

	*result = text;
	for (const char *from = text; *from; text++) {
		if (*from != '%') {
			*text = *from++;
			continue;
		}
		if (!from[1] || !parse_digits(from + 1, 2, 16, &byte) || !byte)
			return false;
		*text = (char)byte;
		from += 3;
	}
	*text = '\0';
	return true;
}

static bool decode_number(const char *text, unsigned base, uint64_t *number)
{
	return parse_digits(text, strlen(text), base, number);
}

static bool decode_signed(const char *text, int64_t *result)
{
	uint64_t magnitude;

	if (!decode_number(text + (*text == '-'), 10, &magnitude) || magnitude > INT64_MAX)
		return false;
	*result = *text == '-' ? -(int64_t)magnitude : (int64_t)magnitude;
	return true;
}

static bool decode_build_id(const char *text, struct stack_frame *frame)
{
	uint64_t byte;

	for (frame->build_id_size = 0; *text; text += 2) {
		if (frame->build_id_size == FUW_BUILD_ID_MAX || !parse_digits(text, 2, 16, &byte))
			return false;
		frame->build_id[frame->build_id_size++] = (uint8_t)byte;
	}
	return true;
}

static uint32_t decode_flags(const char *letters)
{
	return (strchr(letters, 'i') ? FUW_FRAME_INTERRUPTED : 0U) | (strchr(letters, 's') ? FUW_FRAME_SIGNAL : 0U) |
	       (strchr(letters, 'd') ? FUW_FRAME_DERIVED : 0U) | (strchr(letters, 'f') ? FUW_FRAME_FALLBACK : 0U);
}

static bool read_frame_field(struct stack_frame *frame, const char *key, char *value, struct seen *seen)
{
	if (strcmp(key, "n") == 0)
		return seen->index = decode_number(value, 10, &frame->index);
	if (strcmp(key, "pc") == 0)
		return seen->pc = decode_number(value, 16, &frame->pc);
	if (strcmp(key, "offset") == 0)
		return seen->offset = decode_number(value, 16, &frame->offset);
	if (strcmp(key, "build") == 0)
		return decode_build_id(value, frame);
	if (strcmp(key, "module") == 0)
		return decode_text(value, &frame->module);
	if (strcmp(key, "code") == 0)
		return decode_text(value, &frame->code);
	if (strcmp(key, "flags") == 0)
		frame->flags = decode_flags(value);
	return true;
}

static bool read_heading_field(struct stack_heading *heading, const char *key, char *value)
{
	const struct {
		const char *key;
		const char **text;
		uint64_t *number;
	} fields[] = {
		{"signal", &heading->signal, NULL}, {"cause", &heading->cause, NULL},
		{"name", &heading->name, NULL},	    {"program", &heading->program, NULL},
		{"state", &heading->state, NULL},   {"pid", NULL, &heading->pid},
		{"tid", NULL, &heading->tid},	    {"sender", NULL, &heading->sender},
	};

	for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
		if (strcmp(key, fields[i].key) == 0)
			return fields[i].text ? decode_text(value, fields[i].text)
					      : decode_number(value, 10, fields[i].number);
	if (strcmp(key, "address") == 0)
		return heading->has_address = decode_number(value, 16, &heading->address);
	return strcmp(key, "code") != 0 || decode_signed(value, &heading->code);
}

static bool read_field(struct raw_line *raw, const char *key, char *value, struct seen *seen)
{
	if (raw->kind == RAW_FRAME)
		return read_frame_field(&raw->frame, key, value, seen);
	if (raw->kind == RAW_CRASH || raw->kind == RAW_THREAD)
		return read_heading_field(&raw->heading, key, value);
	if (strcmp(key, "frames") == 0)
		return decode_number(value, 10, &raw->frames);
	if (strcmp(key, "times") == 0)
		return decode_number(value, 10, &raw->times);
	return strcmp(key, "stop") != 0 || decode_text(value, &raw->stop);
}

static bool is_whole(const struct raw_line *raw, const struct seen *seen)
{
	switch (raw->kind) {
	case RAW_FRAME:
		return seen->index && seen->pc && seen->offset == (raw->frame.module || raw->frame.code);
	case RAW_CRASH:
		return raw->heading.signal != NULL;
	case RAW_REPEAT:
		return raw->frames && raw->times;
	case RAW_END:
		return raw->stop != NULL;
	default:
		return true;
	}
}

static enum raw_kind read_fields(struct raw_line *raw, char *fields)
{
	const char *kind = strsep(&fields, " ");
	struct seen seen = {0};

	for (raw->kind = RAW_CRASH; strcmp(kind, kind_names[raw->kind]) != 0; raw->kind++)
		if (raw->kind == RAW_END)
			return RAW_UNKNOWN;
	for (char *value; (value = strsep(&fields, " ")) && strchr(value, '=');) {
		const char *key = strsep(&value, "=");

		if (!read_field(raw, key, value, &seen))
			return RAW_DAMAGED;
	}
	return is_whole(raw, &seen) ? raw->kind : RAW_DAMAGED;
}

void raw_parse(const char *line, size_t length, struct raw_line *raw)
{
	*raw = (struct raw_line){0};

	const char *end = line + length, *rest, *marker = find_marker(line, end, raw, &rest);

	if (!marker || raw->version > RAW_VERSION) {
		raw->kind = marker ? RAW_NEWER : RAW_NONE;
		return;
	}

	/* The prefix, a null byte, and the fields in lower case. */
	char *storage = allocate(length + 1, 1), *fields = storage + (marker - line) + 1;

	memcpy(storage, line, (size_t)(marker - line));
	for (char *to = fields; rest < end && is_field_byte(*rest); rest++)
		*to++ = (char)tolower((unsigned char)*rest);
	raw->kind = read_fields(raw, fields);
	if (raw->kind < RAW_CRASH) {
		*raw = (struct raw_line){.kind = raw->kind, .version = raw->version};
		free(storage);
		return;
	}
	raw->prefix = raw->heading.prefix = raw->frame.prefix = raw->storage = storage;
}
