/* Reads a recording's body, and checks all that reports rely on: positions, depths, and sums that fit 63 bits. */
#include "recording/file.h"

#include <stdlib.h>
#include <string.h>

/* A file may repeat a record, so its positions are not the recording's. */
struct positions {
	uint32_t *at;
	size_t count, capacity;
};

struct decoder {
	const uint8_t *at, *end;
	uint32_t version;
	struct positions strings, frames, stacks, threads;
	uint64_t time;	   /* of the last sample or moment */
	const char *fault; /* the first; from then on every number is 0 */
	struct recording *recording;
};

static bool expect(struct decoder *decoder, bool holds, const char *fault)
{
	if (!holds && !decoder->fault)
		decoder->fault = fault;
	return !decoder->fault;
}

static uint64_t take_number(struct decoder *decoder)
{
	uint64_t number = 0;

	for (unsigned shift = 0; expect(decoder, decoder->at < decoder->end, "it ends inside a record"); shift += 7) {
		const uint8_t byte = *decoder->at++;

		if (!expect(decoder, shift < 63 || byte <= 1, "a number has more than 64 bits"))
			break;
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	return 0;
}

static uint32_t take_below(struct decoder *decoder, uint64_t limit, const char *fault)
{
	const uint64_t number = take_number(decoder);

	return expect(decoder, number < limit, fault) ? (uint32_t)number : 0;
}

static uint32_t take_count(struct decoder *decoder)
{
	return take_below(decoder, (uint64_t)(decoder->end - decoder->at), "a count is larger than the file");
}

static uint32_t take_32_bits(struct decoder *decoder)
{
	return take_below(decoder, UINT64_C(1) << 32, "a number has more than 32 bits");
}

static uint64_t take_time(struct decoder *decoder)
{
	const uint64_t time = take_number(decoder);

	return expect(decoder, time <= INT64_MAX, "a time has more than 63 bits") ? time : 0;
}

static uint32_t take_position(struct decoder *decoder, const struct positions *positions, const char *fault)
{
	const uint32_t at = take_below(decoder, positions->count, fault);

	return decoder->fault ? 0 : positions->at[at];
}

static uint32_t take_string(struct decoder *decoder)
{
	return take_position(decoder, &decoder->strings, "it refers to a string that it does not hold");
}

static const char *take_text(struct decoder *decoder)
{
	const uint32_t string = take_string(decoder);

	return decoder->recording->strings.at[string];
}

static uint32_t take_module(struct decoder *decoder)
{
	return take_below(decoder, decoder->recording->modules.count, "it refers to a module that it does not hold");
}

static uint32_t take_stack(struct decoder *decoder)
{
	return take_position(decoder, &decoder->stacks, "it refers to a stack that it does not hold");
}

static uint32_t take_process(struct decoder *decoder)
{
	return take_below(decoder, decoder->recording->processes.count, "it refers to a process that it does not hold");
}

static void read_string(struct decoder *decoder)
{
	const uint64_t length = take_number(decoder);

	if (!expect(decoder, length <= (size_t)(decoder->end - decoder->at), "it ends inside a string") ||
	    !expect(decoder, !memchr(decoder->at, 0, length), "a string holds a zero byte"))
		return;

	char *text = memcpy(allocate(length + 1, 1), decoder->at, length);

	decoder->at += length;
	APPEND(decoder->strings, recording_string(decoder->recording, text));
	free(text);
}

static void read_run(struct decoder *decoder)
{
	struct recording *recording = decoder->recording;

	recording->command = take_string(decoder);
	recording->period_ns = take_time(decoder);
	recording->elapsed_ns = take_time(decoder);
	recording->user_ns = take_time(decoder);
	recording->kernel_ns = take_time(decoder);
	if (decoder->version == 1) {
		/* No source of that version sampled the kernel. */
		recording->missing_ns[MISSING_KERNEL] = recording->kind == RECORDING_CPU ? recording->kernel_ns : 0;
		return;
	}
	recording->start_ns = take_time(decoder);
	for (size_t i = 0; i < MISSING_KINDS; i++)
		recording->missing_ns[i] = take_time(decoder);
	recording->sample_bytes = take_time(decoder);

	const uint64_t flags = take_number(decoder);

	recording->is_snapshot = flags & RUN_IS_SNAPSHOT;
	recording->omits_kernel = flags & RUN_OMITS_KERNEL;
}

static void read_note(struct decoder *decoder)
{
	recording_note(decoder->recording, "%s", take_text(decoder));
}

static void read_module(struct decoder *decoder)
{
	const char *path = take_text(decoder);
	const uint32_t module = recording_add_module(decoder->recording, path, take_text(decoder));
	const uint64_t kind = decoder->version > 1 ? take_number(decoder) : CODE_FILE;

	decoder->recording->modules.at[module].kind = kind < CODE_KINDS ? (enum code_kind)kind : CODE_FILE;
}

static void read_frame(struct decoder *decoder)
{
	struct recording *recording = decoder->recording;
	const uint32_t module = take_module(decoder);
	const uint32_t frame = recording_frame(recording, module, take_number(decoder));
	const uint32_t offset = take_32_bits(decoder);
	const uint32_t count = take_below(decoder, RECORDING_MAX_INLINED + 1, "a frame has more than 256 functions");

	APPEND(decoder->frames, frame);
	recording->frames.at[frame].offset = offset;
	recording->frames.at[frame].first_line = (uint32_t)recording->lines.count;
	recording->frames.at[frame].line_count = count;
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t function = take_string(decoder), file = take_string(decoder);

		APPEND(recording->lines, (struct recorded_line){function, file, take_32_bits(decoder)});
	}
}

static void read_stack(struct decoder *decoder)
{
	static const char no_caller[] = "a stack does not follow its caller";
	const size_t stack = decoder->stacks.count;
	const uint32_t distance = take_below(decoder, stack + 1, no_caller);
	const uint32_t frame = take_position(decoder, &decoder->frames, "it refers to a frame that it does not hold");

	if (!expect(decoder, distance > 0, no_caller))
		return;

	const uint32_t caller = decoder->stacks.at[stack - distance];

	APPEND(decoder->stacks, recording_stack(decoder->recording, caller, frame));
}

static void read_process(struct decoder *decoder)
{
	const uint32_t pid = take_32_bits(decoder), command = take_string(decoder);

	APPEND(decoder->recording->processes,
	       (struct recorded_process){pid, command, decoder->version > 1 ? take_module(decoder) : 0});
}

static void read_thread(struct decoder *decoder)
{
	const uint32_t process = take_process(decoder), tid = take_32_bits(decoder);

	APPEND(decoder->threads, recording_thread(decoder->recording, process, tid, take_text(decoder)));
}

/* Version 1 has no live values, but gives each live block one verdict. A sum that wraps is caught by its parts. */
static void add_up_live(uint64_t *values)
{
	for (unsigned i = 0; i < 2; i++)
		values[VALUE_LIVE_BLOCKS + i] = values[VALUE_LEAKED_BLOCKS + i] + values[VALUE_POSSIBLE_BLOCKS + i] +
						values[VALUE_REACHABLE_BLOCKS + i] +
						values[VALUE_UNSCANNED_BLOCKS + i] +
						values[VALUE_SUPPRESSED_BLOCKS + i];
}

static void read_entry(struct decoder *decoder)
{
	struct recording *recording = decoder->recording;
	struct recorded_entry entry = {.process = take_process(decoder)};

	entry.stack = take_stack(decoder);
	entry.stop = take_below(decoder, STOP_KINDS, "a stack stops for an unknown reason");
	for (uint64_t present = take_number(decoder); present; present &= present - 1) {
		const size_t value = (size_t)__builtin_ctzll(present);
		const uint64_t number = take_number(decoder);

		if (value < recording_value_count(recording))
			entry.values[value] = number;
	}
	if (decoder->version == 1) {
		add_up_live(entry.values);
		APPEND(recording->entries, entry);
		return;
	}
	entry.thread = take_position(decoder, &decoder->threads, "it refers to a thread that it does not hold");
	entry.flags = take_number(decoder) & ENTRY_FLAGS;
	expect(decoder, !entry.thread || recording->threads.at[entry.thread].process == entry.process,
	       "an entry's thread is of another process");
	recording_add_entry(recording, &entry);
}

static void read_segment(struct decoder *decoder)
{
	struct recorded_segment segment = {.module = take_module(decoder)};

	segment.address = take_number(decoder);
	segment.size = take_number(decoder);
	segment.file_offset = take_number(decoder);
	recording_add_segment(decoder->recording, &segment);
}

static void read_sample(struct decoder *decoder)
{
	struct recording *recording = decoder->recording;
	const uint64_t step = take_number(decoder), entry = take_number(decoder);
	const uint32_t weight = entry & 1 ? take_32_bits(decoder) : 1;

	decoder->time += step & 1 ? -(step >> 1) : step >> 1;
	expect(decoder, decoder->time <= INT64_MAX / 1000, "a time has more than 63 bits");
	expect(decoder, weight > 0, "a sample has no weight");
	if (expect(decoder, entry >> 1 < recording->entries.count, "it refers to an entry that it does not hold"))
		APPEND(recording->samples,
		       (struct recorded_sample){decoder->time * 1000, (uint32_t)(entry >> 1), weight});
}

static void read_moment(struct decoder *decoder)
{
	struct recorded_holding holdings[RECORDING_MAX_HOLDINGS];

	decoder->time += take_time(decoder);
	expect(decoder, decoder->time <= INT64_MAX, "a time has more than 63 bits");

	const uint64_t live = take_number(decoder), resident = take_number(decoder);
	const uint32_t count = take_below(decoder, RECORDING_MAX_HOLDINGS + 1, "a moment has more than 32 call sites");

	for (uint32_t i = 0; i < count; i++) {
		holdings[i].stack = take_stack(decoder);
		holdings[i].bytes = take_number(decoder);
	}
	recording_add_moment(decoder->recording, decoder->time, live, resident, holdings, count);
}

static void read_section(struct decoder *decoder, enum section_tag tag)
{
	static void (*const read_item[SECTION_TAGS])(struct decoder *) = {
		[SECTION_STRINGS] = read_string,    [SECTION_RUN] = read_run,	     [SECTION_NOTES] = read_note,
		[SECTION_MODULES] = read_module,    [SECTION_FRAMES] = read_frame,   [SECTION_STACKS] = read_stack,
		[SECTION_PROCESSES] = read_process, [SECTION_THREADS] = read_thread, [SECTION_ENTRIES] = read_entry,
		[SECTION_SEGMENTS] = read_segment,  [SECTION_SAMPLES] = read_sample, [SECTION_MOMENTS] = read_moment,
	};

	decoder->time = 0;
	for (uint32_t left = tag == SECTION_RUN ? 1 : take_count(decoder); left && !decoder->fault; left--)
		read_item[tag](decoder);
}

/* Its parts have no tags and no sizes. */
static void read_version_1(struct decoder *decoder)
{
	for (enum section_tag tag = SECTION_STRINGS; tag <= SECTION_ENTRIES; tag++)
		if (tag != SECTION_THREADS)
			read_section(decoder, tag);
	expect(decoder, decoder->at == decoder->end, "bytes follow its last record");
}

/* Skips what a later release may add: sections with other tags, and bytes at the end of a section. */
static void read_sections(struct decoder *decoder)
{
	const uint8_t *const end = decoder->end;
	uint64_t next = SECTION_STRINGS;

	while (decoder->at < end && !decoder->fault) {
		const uint64_t tag = take_number(decoder), size = take_number(decoder);

		if (!expect(decoder, size <= (size_t)(end - decoder->at), "it ends inside a section"))
			return;
		decoder->end = decoder->at + size;
		if (tag < SECTION_TAGS && expect(decoder, tag == next++, "its sections are out of order"))
			read_section(decoder, (enum section_tag)tag);
		decoder->at = decoder->end;
		decoder->end = end;
	}
	expect(decoder, next == SECTION_TAGS, "a section is missing");
}

static void check_depths(struct decoder *decoder)
{
	const struct recording *recording = decoder->recording;
	uint32_t *depths = allocate(recording->stacks.count, sizeof *depths);

	for (size_t i = 1; i < recording->stacks.count; i++) {
		depths[i] = depths[recording->stacks.at[i].caller] + 1;
		expect(decoder, depths[i] <= RECORDING_MAX_DEPTH, "a stack has more than 4096 frames");
	}
	free(depths);
}

static void check_sums(struct decoder *decoder)
{
	static const char too_large[] = "its figures add up to more than 63 bits";
	const struct recording *recording = decoder->recording;
	int64_t sum = 0, live = 0;

	/* Version 1's live values are sums of others, which may have used up the 63 bits. */
	for (size_t i = 0; i < recording->entries.count; i++)
		for (size_t value = 0; value < recording_value_count(recording); value++) {
			int64_t *total = value < VALUE_LIVE_BLOCKS ? &sum : &live;

			expect(decoder, !__builtin_add_overflow(*total, recording->entries.at[i].values[value], total),
			       too_large);
		}
	expect(decoder, !__builtin_mul_overflow(sum, recording->period_ns, &sum), too_large);
}

static void check_weights(struct decoder *decoder)
{
	const struct recording *recording = decoder->recording;
	uint64_t *sums = allocate(recording->entries.count, sizeof *sums);

	for (size_t i = 0; i < recording->samples.count; i++) {
		const struct recorded_sample *sample = &recording->samples.at[i];

		sums[sample->entry] += sample->weight;
		expect(decoder,
		       recording->period_ns &&
			       sums[sample->entry] <= recording->entries.at[sample->entry].values[VALUE_COUNT],
		       "its samples are more than its entries count");
	}
	free(sums);
}

const char *recording_decode(struct recording *recording, uint32_t version, const uint8_t *body, size_t size)
{
	struct decoder decoder = {.at = body, .end = body + size, .version = version, .recording = recording};

	recording->version = version;
	APPEND(decoder.strings, 0);
	APPEND(decoder.stacks, 0);
	APPEND(decoder.threads, 0);
	(version == 1 ? read_version_1 : read_sections)(&decoder);
	expect(&decoder, (recording->kind == RECORDING_HEAP) == !recording->period_ns,
	       "its period does not suit its kind");
	check_depths(&decoder);
	check_sums(&decoder);
	check_weights(&decoder);
	free(decoder.strings.at);
	free(decoder.frames.at);
	free(decoder.stacks.at);
	free(decoder.threads.at);
	return decoder.fault;
}
