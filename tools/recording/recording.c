#include "recording/recording.h"

#include "core/base/hash.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct recording_lookup {
	struct index strings, modules, segments, frames, named_frames, stacks, threads, entries, notes;
	/* By stack. Most stacks have one callee, which so needs no place in the index and no cache miss there. */
	RECORDED(uint32_t) first_callees;
};

void recording_init(struct recording *recording, enum recording_kind kind)
{
	*recording = (struct recording){.kind = kind, .lookup = allocate(1, sizeof *recording->lookup)};
	recording_module(recording, "", "");
	APPEND(recording->stacks, (struct recorded_stack){0});
	APPEND(recording->lookup->first_callees, 0);
	APPEND(recording->threads, (struct recorded_thread){0});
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
	free(recording->segments.at);
	free(recording->threads.at);
	free(recording->samples.at);
	free(recording->moments.at);
	free(recording->holdings.at);
	if (recording->lookup) {
		index_free(&recording->lookup->strings);
		index_free(&recording->lookup->modules);
		index_free(&recording->lookup->segments);
		index_free(&recording->lookup->frames);
		index_free(&recording->lookup->named_frames);
		index_free(&recording->lookup->stacks);
		index_free(&recording->lookup->threads);
		index_free(&recording->lookup->entries);
		index_free(&recording->lookup->notes);
		free(recording->lookup->first_callees.at);
	}
	free(recording->lookup);
	*recording = (struct recording){0};
}

uint32_t recording_string(struct recording *recording, const char *text)
{
	const uint64_t hash = fuw_hash(text, strlen(text), (uintptr_t)recording_string);

	for (uint32_t collisions = 0;; collisions++) {
		const uint32_t at =
			index_intern(&recording->lookup->strings, hash, collisions, recording->strings.count);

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
		index_intern(&recording->lookup->modules, module.path, module.build_id, recording->modules.count);

	if (at == recording->modules.count)
		APPEND(recording->modules, module);
	return at;
}

uint32_t recording_add_module(struct recording *recording, const char *path, const char *build_id)
{
	const size_t count = recording->modules.count;
	const uint32_t equal = recording_module(recording, path, build_id);
	const struct recorded_module module = recording->modules.at[equal];

	if (equal < count)
		APPEND(recording->modules, module);
	return (uint32_t)count;
}

uint32_t recording_frame(struct recording *recording, uint32_t module, uint64_t address)
{
	const uint32_t at = index_intern(&recording->lookup->frames, address, module, recording->frames.count);

	if (at == recording->frames.count)
		APPEND(recording->frames, (struct recorded_frame){.address = address, .module = module});
	return at;
}

uint32_t recording_stack(struct recording *recording, uint32_t caller, uint32_t frame)
{
	struct recording_lookup *lookup = recording->lookup;
	uint32_t at = lookup->first_callees.at[caller];

	if (!at)
		at = lookup->first_callees.at[caller] = (uint32_t)recording->stacks.count;
	else if (recording->stacks.at[at].frame != frame)
		at = index_intern(&lookup->stacks, caller, frame, recording->stacks.count);
	if (at == recording->stacks.count) {
		APPEND(recording->stacks, (struct recorded_stack){caller, frame});
		APPEND(lookup->first_callees, 0);
	}
	return at;
}

uint32_t recording_module_of_kind(struct recording *recording, enum code_kind kind, const char *name)
{
	const uint32_t module = recording_module(recording, name, "");

	recording->modules.at[module].kind = kind;
	return module;
}

uint32_t recording_named_frame(struct recording *recording, uint32_t module, const char *function, const char *file,
			       uint32_t line)
{
	struct index *serials = &recording->lookup->named_frames;
	const uint64_t name = recording_string(recording, function);
	const uint32_t serial =
		index_intern(serials, name << 32 | recording_string(recording, file), line, serials->count);
	const uint32_t frame = recording_frame(recording, module, RECORDING_NO_ADDRESS | serial);

	if (!recording->frames.at[frame].line_count)
		recording_add_line(recording, frame, function, file, line);
	return frame;
}

uint32_t recording_thread(struct recording *recording, uint32_t process, uint32_t tid, const char *name)
{
	const uint32_t at = index_intern(&recording->lookup->threads, process, tid, recording->threads.count);

	if (at == recording->threads.count)
		APPEND(recording->threads, (struct recorded_thread){.process = process, .tid = tid});
	if (name)
		recording->threads.at[at].name = recording_string(recording, name);
	return at;
}

void recording_add_segment(struct recording *recording, const struct recorded_segment *segment)
{
	const size_t count = recording->segments.count;

	if (index_intern(&recording->lookup->segments, segment->address, segment->module, count) == count)
		APPEND(recording->segments, *segment);
}

uint32_t recording_add_process(struct recording *recording, uint32_t pid, const char *command)
{
	APPEND(recording->processes, (struct recorded_process){pid, recording_string(recording, command), 0});
	return (uint32_t)recording->processes.count - 1;
}

/* A stack that is unknown is never complete. */
static void mark_missing_stack(struct recorded_entry *entry)
{
	if (!entry->stack)
		entry->flags |= ENTRY_NO_STACK;
	if (entry->flags & ENTRY_NO_STACK)
		entry->stop = FUW_STOP_UNREADABLE;
}

void recording_add_entry(struct recording *recording, const struct recorded_entry *entry)
{
	APPEND(recording->entries, *entry);
	mark_missing_stack(&recording->entries.at[recording->entries.count - 1]);
}

void recording_add_sample(struct recording *recording, const struct sample_event *event)
{
	const uint32_t weight = event->weight ? event->weight : 1;
	const uint32_t at = index_intern(&recording->lookup->entries, (uint64_t)event->thread << 32 | event->stack,
					 event->flags << 8 | event->stop, recording->entries.count);

	if (at == recording->entries.count)
		recording_add_entry(recording, &(struct recorded_entry){
						       .process = recording->threads.at[event->thread].process,
						       .thread = event->thread,
						       .stack = event->stack,
						       .stop = event->stop,
						       .flags = event->flags,
					       });
	recording->entries.at[at].values[VALUE_COUNT] += weight;
	APPEND(recording->samples, (struct recorded_sample){event->time_ns, at, weight});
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

	if (index_intern(&recording->lookup->notes, string, 0, recording->notes.count) == recording->notes.count)
		APPEND(recording->notes, string);
}

struct totals recording_totals(const struct recording *recording)
{
	struct totals totals = {0};

	for (size_t i = 0; i < recording->entries.count; i++) {
		const struct recorded_entry *entry = &recording->entries.at[i];

		for (size_t value = 0; value < recording_value_count(recording); value++) {
			totals.values[value] += entry->values[value];
			totals.mapped[value] += entry->flags & ENTRY_MAPPED ? entry->values[value] : 0;
		}
		if (entry->flags & ENTRY_JOINED && entry->stop == FUW_STOP_COMPLETE)
			totals.joined += entry->values[VALUE_COUNT];
		if (entry->flags & ENTRY_NO_STACK)
			totals.no_stack += entry->values[VALUE_COUNT];
		totals.stops[entry->stop] += entry->values[VALUE_COUNT];
	}
	return totals;
}

const char *recording_kind_name(enum recording_kind kind)
{
	return kind == RECORDING_HEAP ? "heap" : kind == RECORDING_CPU ? "cpu" : "wall";
}

const char *code_kind_name(enum code_kind kind)
{
	return kind == CODE_KERNEL ? "kernel" : kind == CODE_GENERATED ? "generated" : "file";
}

const char *recording_value_name(const struct recording *recording, enum recorded_value value)
{
	static const char *const names[VALUE_KINDS] = {
		"allocated_blocks", "allocated_bytes", "peak_blocks",	   "peak_bytes",	 "leaked_blocks",
		"leaked_bytes",	    "indirect_blocks", "indirect_bytes",   "possible_blocks",	 "possible_bytes",
		"reachable_blocks", "reachable_bytes", "unscanned_blocks", "unscanned_bytes",	 "suppressed_blocks",
		"suppressed_bytes", "live_blocks",     "live_bytes",	   "short_lived_blocks", "short_lived_bytes",
	};

	return recording->kind == RECORDING_HEAP ? names[value] : "samples";
}
