/* pprof's profile.proto, gzipped. Its ids start at 1, so a frame's is its position plus one. */
#include "report/report.h"

#include "recording/bytes.h"
#include "report/entries.h"
#include "report/labels.h"
#include "report/mappings.h"
#include "report/summary.h"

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
	PROFILE_TIME = 9,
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

struct pprof {
	const struct recording *recording;
	struct labels labels; /* also the string table */
	struct pprof_mappings mappings;
	struct index functions;
	uint32_t pid_key, tid_key, thread_key;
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

static void put_numbers(struct pprof *writer, struct byte_buffer *bytes, enum field field, const uint64_t *numbers,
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

static void put_type(struct pprof *writer, enum field field, const char *name, const char *unit)
{
	const uint32_t type = label_for_text(&writer->labels, name);

	put_record(writer, &writer->profile, field, type, label_for_text(&writer->labels, unit));
}

/* The names of Go's heap profiles, which pprof's options and other viewers know. They follow our own. */
static const struct {
	const char *name;
	enum recorded_value value;
} go_types[] = {
	{"alloc_objects", VALUE_COUNT},
	{"alloc_space", VALUE_BYTES},
	{"inuse_objects", VALUE_LIVE_BLOCKS},
	{"inuse_space", VALUE_LIVE_BYTES},
};

static const char *unit_of(enum recorded_value value)
{
	return value % 2 ? "bytes" : "count";
}

static void put_types(struct pprof *writer, enum recorded_value first)
{
	const struct recording *recording = writer->recording;
	const char *opening = recording_kind_name(recording->kind);

	for (enum recorded_value value = 0; value < recording_value_count(recording); value++)
		put_type(writer, PROFILE_SAMPLE_TYPE, recording_value_name(recording, value), unit_of(value));
	if (recording->kind == RECORDING_HEAP) {
		for (size_t i = 0; i < sizeof go_types / sizeof *go_types; i++)
			put_type(writer, PROFILE_SAMPLE_TYPE, go_types[i].name, unit_of(go_types[i].value));
		put_type(writer, PROFILE_PERIOD_TYPE, "space", "bytes");
		put_field(&writer->profile, PROFILE_PERIOD, recording->sample_bytes);
		opening = first == VALUE_LIVE_BYTES ? "inuse_space" : recording_value_name(recording, first);
	} else {
		put_type(writer, PROFILE_SAMPLE_TYPE, opening, "nanoseconds");
		put_type(writer, PROFILE_PERIOD_TYPE, opening, "nanoseconds");
		put_field(&writer->profile, PROFILE_PERIOD, recording->period_ns);
	}
	put_field(&writer->profile, PROFILE_DEFAULT_TYPE, label_for_text(&writer->labels, opening));
	put_field(&writer->profile, PROFILE_TIME, recording->start_ns);
	put_field(&writer->profile, PROFILE_DURATION, recording->elapsed_ns);
}

static void put_text_label(struct pprof *writer, const char *key, const char *text)
{
	const uint32_t key_label = label_for_text(&writer->labels, key);

	put_record(writer, &writer->message, SAMPLE_LABEL, key_label, label_for_text(&writer->labels, text));
}

/* Each is a key, a text and a number. */
static void put_labels(struct pprof *writer, const struct recorded_entry *entry)
{
	const struct recorded_thread *thread = &writer->recording->threads.at[entry->thread];

	put_record(writer, &writer->message, SAMPLE_LABEL, writer->pid_key, 0,
		   writer->recording->processes.at[entry->process].pid);
	if (entry->thread)
		put_record(writer, &writer->message, SAMPLE_LABEL, writer->tid_key, 0, thread->tid);
	if (thread->name)
		put_record(writer, &writer->message, SAMPLE_LABEL, writer->thread_key,
			   label_for_string(&writer->labels, thread->name));
	if (entry->flags & ENTRY_WAITING)
		put_text_label(writer, "state", "waiting");
	if (entry->flags & ENTRY_MAPPED)
		put_text_label(writer, "memory", "mapped");
}

/* A negative value is written in two's complement, which is what protobuf's int64 asks for. */
static void put_sample(struct pprof *writer, const struct recorded_entry *entry)
{
	const struct recording *recording = writer->recording;

	for (uint32_t stack = entry->stack; stack; stack = recording->stacks.at[stack].caller)
		put_number(&writer->part, recording->stacks.at[stack].frame + 1);
	if (!entry->stack)
		put_number(&writer->part, recording->frames.count + 1);
	put_inner(&writer->message, SAMPLE_LOCATIONS, &writer->part);
	for (size_t value = 0; value < recording_value_count(recording); value++)
		put_number(&writer->part, entry->values[value]);
	if (recording->kind == RECORDING_HEAP)
		for (size_t i = 0; i < sizeof go_types / sizeof *go_types; i++)
			put_number(&writer->part, entry->values[go_types[i].value]);
	else
		put_number(&writer->part, entry->values[VALUE_COUNT] * recording->period_ns);
	put_inner(&writer->message, SAMPLE_VALUES, &writer->part);
	put_labels(writer, entry);
	put_inner(&writer->profile, PROFILE_SAMPLE, &writer->message);
}

static void put_samples(struct pprof *writer, bool has_base)
{
	size_t count = writer->recording->entries.count;
	struct recorded_entry *changes = has_base ? merge_entries(writer->recording, MERGE_BASE, &count) : NULL;

	writer->pid_key = label_for_text(&writer->labels, "pid");
	writer->tid_key = label_for_text(&writer->labels, "tid");
	writer->thread_key = label_for_text(&writer->labels, "thread");
	for (size_t i = 0; i < count; i++)
		put_sample(writer, has_base ? &changes[i] : &writer->recording->entries.at[i]);
	free(changes);
}

static void put_line(struct pprof *writer, uint32_t name, uint32_t file, uint32_t line)
{
	const size_t fresh = writer->functions.count + 1;
	const uint32_t function = index_intern(&writer->functions, name, file, fresh);

	/* id, name, system name, file. Given a system name, pprof would cut whatever is between < and >. */
	if (function == fresh)
		put_record(writer, &writer->profile, PROFILE_FUNCTION, function, name, 0, file);
	put_record(writer, &writer->message, LOCATION_LINE, function, line);
}

static void put_location(struct pprof *writer, size_t at)
{
	const struct recorded_frame *frame = &writer->recording->frames.at[at];
	const uint32_t mapping = writer->mappings.of_frame[at];

	put_field(&writer->message, LOCATION_ID, at + 1);
	put_field(&writer->message, LOCATION_MAPPING, mapping);
	if (frame_has_address(frame))
		put_field(&writer->message, LOCATION_ADDRESS,
			  frame->address + (mapping ? writer->mappings.list.at[mapping - 1].bias : 0));
	for (uint32_t level = 0; level < frame_levels(frame); level++) {
		const struct recorded_line line = frame->line_count
							  ? writer->recording->lines.at[frame->first_line + level]
							  : (struct recorded_line){0};
		const uint32_t name = label_for_frame(&writer->labels, frame, level);

		put_line(writer, name, label_for_string(&writer->labels, line.file), line.line);
	}
	put_inner(&writer->profile, PROFILE_LOCATION, &writer->message);
}

static void put_mapping(struct pprof *writer, uint32_t at)
{
	const struct pprof_mapping *mapping = &writer->mappings.list.at[at];
	const struct recorded_module *module = &writer->recording->modules.at[mapping->module];
	const uint32_t path = label_for_string(&writer->labels, module->path);

	/* id, start, end, offset, path, build id; then that functions, files, lines and inlined calls are there. */
	put_record(writer, &writer->profile, PROFILE_MAPPING, at + 1, mapping->start, mapping->limit,
		   mapping->file_offset, path, label_for_string(&writer->labels, module->build_id), true, true, true,
		   true);
}

static void put_profile(struct pprof *writer, const struct report_options *options)
{
	const struct recording *recording = writer->recording;
	const struct recording newer = without_base(recording, options->comparison);

	put_field(&writer->profile, PROFILE_COMMENT, label_for_text(&writer->labels, caveat_of(&newer).text));
	put_types(writer, options->value);
	put_samples(writer, options->comparison);
	for (uint32_t i = 0; i < writer->mappings.list.count; i++)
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
	struct pprof writer = {.recording = recording};

	labels_init(&writer.labels, recording);
	pprof_mappings_init(&writer.mappings, recording);
	put_profile(&writer, options);
	write_gzipped(stream, &writer.profile);
	free(writer.profile.at);
	free(writer.message.at);
	free(writer.part.at);
	index_free(&writer.functions);
	pprof_mappings_free(&writer.mappings);
	labels_free(&writer.labels);
}
