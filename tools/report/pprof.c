/* pprof's profile.proto, gzipped. Its ids start at 1, so a frame's is its position plus one. */
#include "report/report.h"

#include "recording/bytes.h"
#include "report/labels.h"

#include <stdlib.h>
#include <zlib.h>

/* Field numbers. The fields of the inner messages are numbered in order from 1, so put_record() needs no names. */
enum field {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,
};

enum wire_type { WIRE_NUMBER = 0, WIRE_COUNTED = 2 };

struct writer {
	const struct recording *recording;
	struct labels labels; /* also the string table */
	struct index functions;
	struct byte_buffer profile, message, part;
};

static void put_field(struct byte_buffer *bytes, unsigned field, uint64_t number)
{
	if (!number)
		return;
	put_number(bytes, field << 3 | WIRE_NUMBER);
	put_number(bytes, number);
}

/* Empties `inner`. */
static void put_inner(struct byte_buffer *bytes, enum field field, struct byte_buffer *inner)
{
	put_number(bytes, field << 3 | WIRE_COUNTED);
	put_counted(bytes, inner->at, inner->count);
	inner->count = 0;
}

static void put_numbers(struct writer *writer, struct byte_buffer *bytes, enum field field, const uint64_t *numbers,
			size_t size)
{
	for (unsigned i = 0; i < size / sizeof *numbers; i++)
		put_field(&writer->part, i + 1, numbers[i]);
	put_inner(bytes, field, &writer->part);
}

/* A message of numbers alone. */
#define put_record(writer, bytes, field, ...)                       \
	do {                                                        \
		const uint64_t all[] = {__VA_ARGS__};               \
		put_numbers(writer, bytes, field, all, sizeof all); \
	} while (0)

static void put_type(struct writer *writer, enum field field, const char *name, const char *unit)
{
	const uint32_t type = label_for_text(&writer->labels, name);

	put_record(writer, &writer->profile, field, type, label_for_text(&writer->labels, unit));
}

static void put_types(struct writer *writer, enum value first)
{
	const struct recording *recording = writer->recording;
	const char *kind = recording_kind_name(recording->kind);
	const bool is_heap = recording->kind == RECORDING_HEAP;

	for (enum value value = 0; value < recording_value_count(recording); value++)
		put_type(writer, PROFILE_SAMPLE_TYPE, recording_value_name(recording, value),
			 value % 2 ? "bytes" : "count");
	if (!is_heap) {
		put_type(writer, PROFILE_SAMPLE_TYPE, kind, "nanoseconds");
		put_type(writer, PROFILE_PERIOD_TYPE, kind, "nanoseconds");
		put_field(&writer->profile, PROFILE_PERIOD, recording->period_ns);
	}
	put_field(&writer->profile, PROFILE_DEFAULT_TYPE,
		  label_for_text(&writer->labels, is_heap ? recording_value_name(recording, first) : kind));
	put_field(&writer->profile, PROFILE_DURATION, recording->elapsed_ns);
}

static void put_sample(struct writer *writer, const struct recorded_entry *entry, uint32_t pid_key)
{
	const struct recording *recording = writer->recording;

	for (uint32_t stack = entry->stack; stack; stack = recording->stacks.at[stack].caller)
		put_number(&writer->part, recording->stacks.at[stack].frame + 1);
	if (!entry->stack)
		put_number(&writer->part, recording->frames.count + 1);
	put_inner(&writer->message, SAMPLE_LOCATIONS, &writer->part);
	for (size_t value = 0; value < recording_value_count(recording); value++)
		put_number(&writer->part, entry->values[value]);
	if (recording->kind != RECORDING_HEAP)
		put_number(&writer->part, entry->values[VALUE_COUNT] * recording->period_ns);
	put_inner(&writer->message, SAMPLE_VALUES, &writer->part);
	/* key, text, number */
	put_record(writer, &writer->message, SAMPLE_LABEL, pid_key, 0, recording->processes.at[entry->process].pid);
	put_inner(&writer->profile, PROFILE_SAMPLE, &writer->message);
}

static void put_line(struct writer *writer, uint32_t name, uint32_t file, uint32_t line)
{
	const size_t fresh = writer->functions.count + 1;
	const uint32_t function = index_intern(&writer->functions, name, file, fresh);

	/* id, name, system name, file. Given a system name, pprof would cut whatever is between < and >. */
	if (function == fresh)
		put_record(writer, &writer->profile, PROFILE_FUNCTION, function, name, 0, file);
	put_record(writer, &writer->message, LOCATION_LINE, function, line);
}

static void put_location(struct writer *writer, size_t at)
{
	const struct recorded_frame *frame = &writer->recording->frames.at[at];

	put_field(&writer->message, LOCATION_ID, at + 1);
	put_field(&writer->message, LOCATION_MAPPING, frame->module);
	put_field(&writer->message, LOCATION_ADDRESS, frame->address);
	for (uint32_t level = 0; level < frame_levels(frame); level++) {
		const struct recorded_line line = frame->line_count
							  ? writer->recording->lines.at[frame->first_line + level]
							  : (struct recorded_line){0};
		const uint32_t name = label_for_frame(&writer->labels, frame, level);

		put_line(writer, name, label_for_string(&writer->labels, line.file), line.line);
	}
	put_inner(&writer->profile, PROFILE_LOCATION, &writer->message);
}

static void put_mapping(struct writer *writer, uint32_t at)
{
	const struct recorded_module *module = &writer->recording->modules.at[at];
	const uint32_t path = label_for_string(&writer->labels, module->path);

	/* id, start, end, offset, path, build id; then that functions, files, lines and inlined calls are there. */
	put_record(writer, &writer->profile, PROFILE_MAPPING, at, 0, UINT64_C(1) << 48, 0, path,
		   label_for_string(&writer->labels, module->build_id), true, true, true, true);
}

static void put_profile(struct writer *writer, enum value first)
{
	const struct recording *recording = writer->recording;
	const uint32_t pid_key = label_for_text(&writer->labels, "pid");

	put_types(writer, first);
	for (size_t i = 0; i < recording->entries.count; i++)
		put_sample(writer, &recording->entries.at[i], pid_key);
	for (uint32_t i = 1; i < recording->modules.count; i++)
		put_mapping(writer, i);
	for (size_t i = 0; i < recording->frames.count; i++)
		put_location(writer, i);
	put_field(&writer->message, LOCATION_ID, recording->frames.count + 1);
	put_line(writer, label_for_text(&writer->labels, NO_STACK_LABEL), 0, 0);
	put_inner(&writer->profile, PROFILE_LOCATION, &writer->message);
	for (size_t i = 0; i < recording->notes.count; i++)
		put_field(&writer->profile, PROFILE_COMMENT, label_for_string(&writer->labels, recording->notes.at[i]));
	for (uint32_t i = 0; i < writer->labels.pool.strings.count; i++) {
		put_number(&writer->profile, PROFILE_STRING << 3 | WIRE_COUNTED);
		put_counted(&writer->profile, label_text(&writer->labels, i), strlen(label_text(&writer->labels, i)));
	}
}

static void *allocate_for_zlib(void *arg, uInt count, uInt size)
{
	(void)arg;
	return allocate(count, size);
}

static void write_gzipped(FILE *stream, const struct byte_buffer *bytes)
{
	enum { CHUNK = 1 << 16, WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
	z_stream zipper = {.next_in = bytes->at, .zalloc = allocate_for_zlib};
	uint8_t chunk[CHUNK];
	int status = deflateInit2(&zipper, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, MEMORY_LEVEL,
				  Z_DEFAULT_STRATEGY);

	while (status == Z_OK) {
		const size_t left = bytes->count - (size_t)(zipper.next_in - bytes->at);

		zipper.avail_in = left < CHUNK ? (uInt)left : CHUNK;
		zipper.next_out = chunk;
		zipper.avail_out = CHUNK;
		status = deflate(&zipper, left <= CHUNK ? Z_FINISH : Z_NO_FLUSH);
		fwrite(chunk, 1, CHUNK - zipper.avail_out, stream);
	}
	deflateEnd(&zipper);
}

void report_pprof(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	struct writer writer = {.recording = recording};

	labels_init(&writer.labels, recording);
	put_profile(&writer, options->value);
	write_gzipped(stream, &writer.profile);
	free(writer.profile.at);
	free(writer.message.at);
	free(writer.part.at);
	index_free(&writer.functions);
	labels_free(&writer.labels);
}
