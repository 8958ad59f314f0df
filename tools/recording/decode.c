/* Reads a recording's body, and checks all that reports rely on: positions, depths, and sums that fit 63 bits. */
#include "recording/file.h"

#include <stdlib.h>
#include <string.h>

struct decoder {
	const uint8_t *at, *end;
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

static uint32_t take_string(struct decoder *decoder)
{
	return take_below(decoder, decoder->recording->strings.count, "it refers to a string that it does not hold");
}

static void expect_new(struct decoder *decoder, uint32_t position, size_t count_before)
{
	expect(decoder, position == count_before, "it holds a record twice");
}

static void read_string(struct decoder *decoder)
{
	const uint64_t length = take_number(decoder);
	const size_t count = decoder->recording->strings.count;

	if (!expect(decoder, length <= (size_t)(decoder->end - decoder->at), "it ends inside a string") ||
	    !expect(decoder, !memchr(decoder->at, 0, length), "a string holds a zero byte"))
		return;

	char *text = memcpy(allocate(length + 1, 1), decoder->at, length);

	decoder->at += length;
	expect_new(decoder, recording_string(decoder->recording, text), count);
	free(text);
}

static void read_note(struct decoder *decoder)
{
	struct recording *recording = decoder->recording;
	const uint32_t string = take_string(decoder);

	expect_new(decoder, index_intern(&recording->note_index, string, 0, recording->notes.count),
		   recording->notes.count);
	APPEND(recording->notes, string);
}

static void read_module(struct decoder *decoder)
{
	struct recording *recording = decoder->recording;
	const uint32_t path = take_string(decoder), build_id = take_string(decoder);

	expect_new(decoder, index_intern(&recording->module_index, path, build_id, recording->modules.count),
		   recording->modules.count);
	APPEND(recording->modules, (struct recorded_module){path, build_id});
}

static void read_frame(struct decoder *decoder)
{
	struct recording *recording = decoder->recording;
	const size_t frame = recording->frames.count;
	const uint32_t module =
		take_below(decoder, recording->modules.count, "it refers to a module that it does not hold");

	expect_new(decoder, recording_frame(recording, module, take_number(decoder)), frame);

	const uint32_t offset = take_32_bits(decoder);
	const uint32_t count = take_below(decoder, RECORDING_MAX_INLINED + 1, "a frame has more than 256 functions");

	if (decoder->fault)
		return;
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
	struct recording *recording = decoder->recording;
	const size_t stack = recording->stacks.count;
	const uint32_t distance = take_below(decoder, stack + 1, no_caller);
	const uint32_t frame =
		take_below(decoder, recording->frames.count, "it refers to a frame that it does not hold");

	if (expect(decoder, distance > 0, no_caller))
		expect_new(decoder, recording_stack(recording, (uint32_t)stack - distance, frame), stack);
}

static void read_process(struct decoder *decoder)
{
	const uint32_t pid = take_32_bits(decoder);

	APPEND(decoder->recording->processes, (struct recorded_process){pid, take_string(decoder)});
}

static void read_entry(struct decoder *decoder)
{
	struct recording *recording = decoder->recording;
	struct recorded_entry entry = {0};

	entry.process = take_below(decoder, recording->processes.count, "it refers to a process that it does not hold");
	entry.stack = take_below(decoder, recording->stacks.count, "it refers to a stack that it does not hold");
	entry.stop = take_below(decoder, STOP_KINDS, "a stack stops for an unknown reason");

	const uint32_t present = take_below(decoder, UINT64_C(1) << recording_value_count(recording),
					    "an entry has a value of an unknown kind");

	for (unsigned value = 0; value < VALUE_KINDS; value++)
		if (present >> value & 1)
			entry.values[value] = take_number(decoder);
	recording_add_entry(recording, &entry);
}

static void read_list(struct decoder *decoder, void (*read_item)(struct decoder *))
{
	for (uint32_t left = take_count(decoder); left && !decoder->fault; left--)
		read_item(decoder);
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
	int64_t sum = 0;

	for (size_t i = 0; i < recording->entries.count; i++)
		for (size_t value = 0; value < VALUE_KINDS; value++)
			expect(decoder, !__builtin_add_overflow(sum, recording->entries.at[i].values[value], &sum),
			       too_large);
	expect(decoder, !__builtin_mul_overflow(sum, recording->period_ns, &sum), too_large);
}

const char *recording_decode(struct recording *recording, const uint8_t *body, size_t size)
{
	struct decoder decoder = {.at = body, .end = body + size, .recording = recording};

	read_list(&decoder, read_string);
	recording->command = take_string(&decoder);
	recording->period_ns = take_time(&decoder);
	recording->elapsed_ns = take_time(&decoder);
	recording->user_ns = take_time(&decoder);
	recording->kernel_ns = take_time(&decoder);
	read_list(&decoder, read_note);
	read_list(&decoder, read_module);
	read_list(&decoder, read_frame);
	read_list(&decoder, read_stack);
	read_list(&decoder, read_process);
	read_list(&decoder, read_entry);
	expect(&decoder, decoder.at == decoder.end, "bytes follow its last record");
	expect(&decoder, (recording->kind == RECORDING_HEAP) == !recording->period_ns,
	       "its period does not suit its kind");
	check_depths(&decoder);
	check_sums(&decoder);
	return decoder.fault;
}
