#include "recording_format/encode.h"

#include "core/base/hash.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* With no room it only counts, which is how sizes are known before anything is written. */
struct recording_encoder {
	uint8_t *room;
	size_t size;
};

static void put(struct recording_encoder *encoder, uint64_t number)
{
	do {
		if (encoder->room)
			encoder->room[encoder->size] = (uint8_t)(number >= 0x80 ? number | 0x80 : number);
		encoder->size++;
	} while (number >>= 7);
}

static void put_two(struct recording_encoder *encoder, uint64_t first, uint64_t second)
{
	put(encoder, first);
	put(encoder, second);
}

/* For the lists whose position 0 is implied. */
static void put_count_from_one(struct recording_encoder *encoder, size_t count)
{
	put(encoder, count ? count - 1 : 0);
}

static void put_strings(struct recording_encoder *encoder, const struct recording *recording)
{
	put_count_from_one(encoder, recording->strings.count);
	for (size_t i = 1; i < recording->strings.count; i++) {
		const size_t length = strlen(recording->strings.at[i]);

		put(encoder, length);
		if (encoder->room)
			memcpy(encoder->room + encoder->size, recording->strings.at[i], length);
		encoder->size += length;
	}
}

static void put_run(struct recording_encoder *encoder, const struct recording *recording)
{
	put_two(encoder, recording->command, recording->period_ns);
	put(encoder, recording->elapsed_ns);
	put_two(encoder, recording->user_ns, recording->kernel_ns);
	put(encoder, recording->start_ns);
	for (size_t i = 0; i < MISSING_KINDS; i++)
		put(encoder, recording->missing_ns[i]);
	put_two(encoder, recording->sample_bytes,
		(recording->is_snapshot ? RUN_IS_SNAPSHOT : 0) | (recording->omits_kernel ? RUN_OMITS_KERNEL : 0));
}

static void put_notes(struct recording_encoder *encoder, const struct recording *recording)
{
	put(encoder, recording->notes.count);
	for (size_t i = 0; i < recording->notes.count; i++)
		put(encoder, recording->notes.at[i]);
}

static void put_modules(struct recording_encoder *encoder, const struct recording *recording)
{
	put_count_from_one(encoder, recording->modules.count);
	for (size_t i = 1; i < recording->modules.count; i++) {
		put_two(encoder, recording->modules.at[i].path, recording->modules.at[i].build_id);
		put(encoder, recording->modules.at[i].kind);
	}
}

static void put_frames(struct recording_encoder *encoder, const struct recording *recording)
{
	put(encoder, recording->frames.count);
	for (size_t i = 0; i < recording->frames.count; i++) {
		const struct recorded_frame *frame = &recording->frames.at[i];

		put_two(encoder, frame->module, frame->address);
		put_two(encoder, frame->offset, frame->line_count);
		for (uint32_t level = 0; level < frame->line_count; level++) {
			const struct recorded_line *line = &recording->lines.at[frame->first_line + level];

			put_two(encoder, line->function, line->file);
			put(encoder, line->line);
		}
	}
}

static void put_stacks(struct recording_encoder *encoder, const struct recording *recording)
{
	put_count_from_one(encoder, recording->stacks.count);
	for (size_t i = 1; i < recording->stacks.count; i++)
		put_two(encoder, i - recording->stacks.at[i].caller, recording->stacks.at[i].frame);
}

static void put_processes(struct recording_encoder *encoder, const struct recording *recording)
{
	put(encoder, recording->processes.count);
	for (size_t i = 0; i < recording->processes.count; i++) {
		put_two(encoder, recording->processes.at[i].pid, recording->processes.at[i].command);
		put(encoder, recording->processes.at[i].program);
	}
}

static void put_threads(struct recording_encoder *encoder, const struct recording *recording)
{
	put_count_from_one(encoder, recording->threads.count);
	for (size_t i = 1; i < recording->threads.count; i++) {
		put_two(encoder, recording->threads.at[i].process, recording->threads.at[i].tid);
		put(encoder, recording->threads.at[i].name);
	}
}

static void put_entries(struct recording_encoder *encoder, const struct recording *recording)
{
	put(encoder, recording->entries.count);
	for (size_t i = 0; i < recording->entries.count; i++) {
		const struct recorded_entry *entry = &recording->entries.at[i];
		uint64_t present = 0;

		for (unsigned value = 0; value < VALUE_KINDS; value++)
			present |= (uint64_t)(entry->values[value] != 0) << value;
		put_two(encoder, entry->process, entry->stack);
		put_two(encoder, entry->stop, present);
		for (unsigned value = 0; value < VALUE_KINDS; value++)
			if (entry->values[value])
				put(encoder, entry->values[value]);
		put_two(encoder, entry->thread, entry->flags);
	}
}

static void put_segments(struct recording_encoder *encoder, const struct recording *recording)
{
	put(encoder, recording->segments.count);
	for (size_t i = 0; i < recording->segments.count; i++) {
		put_two(encoder, recording->segments.at[i].module, recording->segments.at[i].address);
		put_two(encoder, recording->segments.at[i].size, recording->segments.at[i].file_offset);
	}
}

static void put_samples(struct recording_encoder *encoder, const struct recording *recording)
{
	uint64_t last = 0;

	put(encoder, recording->samples.count);
	for (size_t i = 0; i < recording->samples.count; i++) {
		const struct recorded_sample *sample = &recording->samples.at[i];
		const uint64_t time = sample->time_ns / 1000;

		put(encoder, time >= last ? (time - last) << 1 : (last - time) << 1 | 1);
		put(encoder, (uint64_t)sample->entry << 1 | (sample->weight != 1));
		if (sample->weight != 1)
			put(encoder, sample->weight);
		last = time;
	}
}

static void put_moments(struct recording_encoder *encoder, const struct recording *recording)
{
	uint64_t last = 0;

	put(encoder, recording->moments.count);
	for (size_t i = 0; i < recording->moments.count; i++) {
		const struct recorded_moment *moment = &recording->moments.at[i];

		put_two(encoder, moment->time_ns - last, moment->live_bytes);
		put_two(encoder, moment->resident_bytes, moment->holding_count);
		for (size_t at = moment->first_holding; at < moment->first_holding + moment->holding_count; at++)
			put_two(encoder, recording->holdings.at[at].stack, recording->holdings.at[at].bytes);
		last = moment->time_ns;
	}
}

static void (*const put_section[SECTION_TAGS])(struct recording_encoder *, const struct recording *) = {
	[SECTION_STRINGS] = put_strings,     [SECTION_RUN] = put_run,	      [SECTION_NOTES] = put_notes,
	[SECTION_MODULES] = put_modules,     [SECTION_FRAMES] = put_frames,   [SECTION_STACKS] = put_stacks,
	[SECTION_PROCESSES] = put_processes, [SECTION_THREADS] = put_threads, [SECTION_ENTRIES] = put_entries,
	[SECTION_SEGMENTS] = put_segments,   [SECTION_SAMPLES] = put_samples, [SECTION_MOMENTS] = put_moments,
};

int fuw_recording_encode(const struct recording *recording, uint8_t **file, size_t *size)
{
	struct recording_header header = {RECORDING_MAGIC, RECORDING_VERSION, recording->kind, 0, 0};
	size_t sizes[SECTION_TAGS];
	struct recording_encoder body = {0};

	for (unsigned tag = SECTION_STRINGS; tag < SECTION_TAGS; tag++) {
		struct recording_encoder section = {0};

		put_section[tag](&section, recording);
		sizes[tag] = section.size;
		put_two(&body, tag, section.size);
		body.size += section.size;
	}
	if (body.size > RECORDING_MAX_SIZE)
		return -EFBIG;
	*size = sizeof header + body.size;
	*file = malloc(*size);
	if (!*file)
		return -ENOMEM;
	body = (struct recording_encoder){.room = *file + sizeof header};
	for (unsigned tag = SECTION_STRINGS; tag < SECTION_TAGS; tag++) {
		put_two(&body, tag, sizes[tag]);
		put_section[tag](&body, recording);
	}
	header.size = body.size;
	header.checksum = fuw_hash(body.room, body.size, recording->kind);
	memcpy(*file, &header, sizeof header);
	return 0;
}
