#include "recording/file.h"

#include "core/base/hash.h"
#include "recording/bytes.h"

#include <stdlib.h>

static void put_pair(struct byte_buffer *body, uint64_t first, uint64_t second)
{
	put_number(body, first);
	put_number(body, second);
}

static void put_frame(struct byte_buffer *body, const struct recording *recording, const struct recorded_frame *frame)
{
	put_pair(body, frame->module, frame->address);
	put_pair(body, frame->offset, frame->line_count);
	for (uint32_t i = 0; i < frame->line_count; i++) {
		const struct recorded_line *line = &recording->lines.at[frame->first_line + i];

		put_pair(body, line->function, line->file);
		put_number(body, line->line);
	}
}

static void put_entry(struct byte_buffer *body, const struct recorded_entry *entry)
{
	uint64_t present = 0;

	for (unsigned value = 0; value < VALUE_KINDS; value++)
		present |= (uint64_t)(entry->values[value] != 0) << value;
	put_pair(body, entry->process, entry->stack);
	put_pair(body, entry->stop, present);
	for (unsigned value = 0; value < VALUE_KINDS; value++)
		if (entry->values[value])
			put_number(body, entry->values[value]);
}

static void put_body(struct byte_buffer *body, const struct recording *recording)
{
	put_number(body, recording->strings.count - 1);
	for (size_t i = 1; i < recording->strings.count; i++)
		put_counted(body, recording->strings.at[i], strlen(recording->strings.at[i]));
	put_pair(body, recording->command, recording->period_ns);
	put_number(body, recording->elapsed_ns);
	put_pair(body, recording->user_ns, recording->kernel_ns);
	put_number(body, recording->notes.count);
	for (size_t i = 0; i < recording->notes.count; i++)
		put_number(body, recording->notes.at[i]);
	put_number(body, recording->modules.count - 1);
	for (size_t i = 1; i < recording->modules.count; i++)
		put_pair(body, recording->modules.at[i].path, recording->modules.at[i].build_id);
	put_number(body, recording->frames.count);
	for (size_t i = 0; i < recording->frames.count; i++)
		put_frame(body, recording, &recording->frames.at[i]);
	put_number(body, recording->stacks.count - 1);
	for (size_t i = 1; i < recording->stacks.count; i++)
		put_pair(body, i - recording->stacks.at[i].caller, recording->stacks.at[i].frame);
	put_number(body, recording->processes.count);
	for (size_t i = 0; i < recording->processes.count; i++)
		put_pair(body, recording->processes.at[i].pid, recording->processes.at[i].command);
	put_number(body, recording->entries.count);
	for (size_t i = 0; i < recording->entries.count; i++)
		put_entry(body, &recording->entries.at[i]);
}

bool recording_write(const struct recording *recording, FILE *stream)
{
	struct byte_buffer body = {0};

	put_body(&body, recording);

	const struct recording_header header = {RECORDING_MAGIC, RECORDING_VERSION, recording->kind, body.count,
						fuw_hash(body.at, body.count, recording->kind)};
	const bool fits = body.count <= RECORDING_MAX_SIZE;

	if (fits) {
		fwrite(&header, sizeof header, 1, stream);
		fwrite(body.at, 1, body.count, stream);
	}
	free(body.at);
	return fits;
}
