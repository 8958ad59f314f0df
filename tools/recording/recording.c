#include "recording/recording.h"

#include "core/base/hash.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void recording_init(struct recording *recording, enum recording_kind kind)
{
	*recording = (struct recording){.kind = kind};
	recording_module(recording, "", "");
	APPEND(recording->stacks, (struct recorded_stack){0});
}

void recording_free(struct recording *recording)
{
	for (size_t i = 0; i < recording->strings.count; i++)
		free(recording->strings.at[i]);
	free(recording->strings.at);
	free(recording->modules.at);
	free(recording->lines.at);
	free(recording->frames.at);
	free(recording->stacks.at);
	free(recording->processes.at);
	free(recording->entries.at);
	free(recording->notes.at);
	index_free(&recording->string_index);
	index_free(&recording->module_index);
	index_free(&recording->frame_index);
	index_free(&recording->stack_index);
	index_free(&recording->note_index);
	*recording = (struct recording){0};
}

uint32_t recording_string(struct recording *recording, const char *text)
{
	const uint64_t hash = fuw_hash(text, strlen(text), (uintptr_t)recording_string);

	for (uint32_t collisions = 0;; collisions++) {
		const uint32_t at = index_intern(&recording->string_index, hash, collisions, recording->strings.count);

		if (at == recording->strings.count)
			APPEND(recording->strings, format_string("%s", text));
		if (strcmp(recording->strings.at[at], text) == 0)
			return at;
	}
}

uint32_t recording_module(struct recording *recording, const char *path, const char *build_id)
{
	struct recorded_module module = {.path = recording_string(recording, path)};

	module.build_id = recording_string(recording, build_id);

	const uint32_t at =
		index_intern(&recording->module_index, module.path, module.build_id, recording->modules.count);

	if (at == recording->modules.count)
		APPEND(recording->modules, module);
	return at;
}

uint32_t recording_frame(struct recording *recording, uint32_t module, uint64_t address)
{
	const uint32_t at = index_intern(&recording->frame_index, address, module, recording->frames.count);

	if (at == recording->frames.count)
		APPEND(recording->frames, (struct recorded_frame){.address = address, .module = module});
	return at;
}

uint32_t recording_stack(struct recording *recording, uint32_t caller, uint32_t frame)
{
	const uint32_t at = index_intern(&recording->stack_index, caller, frame, recording->stacks.count);

	if (at == recording->stacks.count)
		APPEND(recording->stacks, (struct recorded_stack){caller, frame});
	return at;
}

uint32_t recording_add_process(struct recording *recording, uint32_t pid, const char *command)
{
	APPEND(recording->processes, (struct recorded_process){pid, recording_string(recording, command)});
	return (uint32_t)recording->processes.count - 1;
}

void recording_add_entry(struct recording *recording, const struct recorded_entry *entry)
{
	APPEND(recording->entries, *entry);
}

void recording_add_line(struct recording *recording, uint32_t frame, const char *function, const char *file,
			uint32_t line)
{
	struct recorded_frame *owner = &recording->frames.at[frame];
	struct recorded_line added = {.function = recording_string(recording, function), .line = line};

	added.file = recording_string(recording, file);
	if (!owner->line_count++)
		owner->first_line = (uint32_t)recording->lines.count;
	APPEND(recording->lines, added);
}

void recording_note(struct recording *recording, const char *format, ...)
{
	char text[16384];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);

	const uint32_t string = recording_string(recording, text);

	if (index_intern(&recording->note_index, string, 0, recording->notes.count) == recording->notes.count)
		APPEND(recording->notes, string);
}

struct totals recording_totals(const struct recording *recording)
{
	struct totals totals = {0};

	for (size_t i = 0; i < recording->entries.count; i++) {
		const struct recorded_entry *entry = &recording->entries.at[i];

		for (size_t value = 0; value < VALUE_KINDS; value++)
			totals.values[value] += entry->values[value];
		totals.stops[entry->stop] += entry->values[VALUE_COUNT];
	}
	return totals;
}

const char *recording_kind_name(enum recording_kind kind)
{
	return kind == RECORDING_HEAP ? "heap" : kind == RECORDING_CPU ? "cpu" : "wall";
}

const char *recording_value_name(const struct recording *recording, enum value value)
{
	static const char *const names[VALUE_KINDS] = {
		"allocated_blocks", "allocated_bytes", "peak_blocks",	    "peak_bytes",
		"leaked_blocks",    "leaked_bytes",    "indirect_blocks",   "indirect_bytes",
		"possible_blocks",  "possible_bytes",  "reachable_blocks",  "reachable_bytes",
		"unscanned_blocks", "unscanned_bytes", "suppressed_blocks", "suppressed_bytes",
	};

	return recording->kind == RECORDING_HEAP ? names[value] : "samples";
}
