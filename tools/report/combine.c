#include "report/combine.h"

#include "report/summary.h"

#include <stdlib.h>
#include <string.h>

/* Each array gives the position in `to` for one in `from`. Those for frames and processes hold it plus one. */
struct copier {
	struct recording *to;
	const struct recording *from;
	bool is_base, code_differs;
	uint32_t *modules, *twins, *frames, *stacks, *processes, *threads, *entries;
	struct index process_by_pid, process_by_command, thread_by_tid, thread_by_name;
};

static const char *text_of(const struct recording *recording, uint32_t string)
{
	return recording->strings.at[string];
}

static uint32_t copy_string(struct copier *copier, uint32_t string)
{
	return recording_string(copier->to, text_of(copier->from, string));
}

static uint32_t copy_module_with(struct copier *copier, uint32_t module,
				 uint32_t (*add)(struct recording *, const char *, const char *))
{
	const struct recorded_module *source = &copier->from->modules.at[module];
	const size_t count = copier->to->modules.count;
	const uint32_t copy =
		add(copier->to, text_of(copier->from, source->path), text_of(copier->from, source->build_id));

	if (copy == count) {
		copier->to->modules.at[copy].kind = source->kind;
		copier->code_differs |= copier->is_base;
	}
	return copy;
}

static uint32_t copy_module(struct copier *copier, uint32_t module)
{
	if (module && !copier->modules[module])
		copier->modules[module] =
			copy_module_with(copier, module, copier->is_base ? recording_module : recording_add_module);
	return copier->modules[module];
}

static const char *function_of(const struct recording *recording, const struct recorded_frame *frame)
{
	return text_of(recording, frame->line_count ? recording->lines.at[frame->first_line].function : 0);
}

static uint32_t find_frame(struct copier *copier, const struct recorded_frame *source)
{
	const struct recording *from = copier->from;
	const uint32_t module = copy_module(copier, source->module);
	const size_t count = copier->to->frames.count;

	/* Serial numbers mean nothing in another recording. */
	if (!frame_has_address(source) && source->line_count == 1) {
		const struct recorded_line *line = &from->lines.at[source->first_line];

		return recording_named_frame(copier->to, module, text_of(from, line->function),
					     text_of(from, line->file), line->line);
	}

	const uint32_t frame = recording_frame(copier->to, module, source->address);
	const struct recorded_frame *found = &copier->to->frames.at[frame];

	if (frame == count || !found->line_count || !source->line_count ||
	    strcmp(function_of(copier->to, found), function_of(from, source)) == 0)
		return frame;
	/* Another function is at that address: the file was rebuilt, and has no build id to show it. */
	if (!copier->twins[source->module])
		copier->twins[source->module] = copy_module_with(copier, source->module, recording_add_module);
	return recording_frame(copier->to, copier->twins[source->module], source->address);
}

static uint32_t copy_frame(struct copier *copier, uint32_t frame)
{
	const struct recording *from = copier->from;
	const struct recorded_frame *source = &from->frames.at[frame];

	if (copier->frames[frame])
		return copier->frames[frame] - 1;

	const uint32_t copy = find_frame(copier, source);

	if (!copier->to->frames.at[copy].line_count) {
		copier->to->frames.at[copy].offset = source->offset;
		for (uint32_t i = 0; i < source->line_count; i++) {
			const struct recorded_line *line = &from->lines.at[source->first_line + i];

			recording_add_line(copier->to, copy, text_of(from, line->function), text_of(from, line->file),
					   line->line);
		}
	}
	copier->frames[frame] = copy + 1;
	return copy;
}

static bool has_value(const struct recorded_entry *entry)
{
	for (size_t value = 0; value < VALUE_KINDS; value++)
		if (entry->values[value])
			return true;
	return false;
}

static void copy_stacks(struct copier *copier)
{
	const struct recording *from = copier->from;
	bool *used = allocate(from->stacks.count, sizeof *used);

	for (size_t i = 0; i < from->entries.count; i++)
		used[from->entries.at[i].stack] |= has_value(&from->entries.at[i]);
	for (size_t i = 0; i < from->holdings.count && !copier->is_base; i++)
		used[from->holdings.at[i].stack] |= from->holdings.at[i].bytes > 0;
	for (size_t i = from->stacks.count; --i;)
		used[from->stacks.at[i].caller] |= used[i];
	for (size_t i = 1; i < from->stacks.count; i++)
		if (used[i])
			copier->stacks[i] = recording_stack(copier->to, copier->stacks[from->stacks.at[i].caller],
							    copy_frame(copier, from->stacks.at[i].frame));
	free(used);
}

enum { NO_MATCH = UINT32_MAX - 1 };

/* Lets a base's processes and threads find their like: by id in a snapshot, and by name in another run. */
static void list_tasks(struct copier *copier)
{
	const struct recording *to = copier->to;

	for (size_t i = 0; i < to->processes.count; i++) {
		index_intern(&copier->process_by_pid, to->processes.at[i].command, to->processes.at[i].pid, i);
		index_intern(&copier->process_by_command, to->processes.at[i].command, 0, i);
	}
	for (size_t i = 1; i < to->threads.count; i++) {
		index_intern(&copier->thread_by_tid, to->threads.at[i].process, to->threads.at[i].tid, i);
		index_intern(&copier->thread_by_name, to->threads.at[i].process, to->threads.at[i].name, i);
	}
}

static uint32_t copy_process(struct copier *copier, uint32_t process)
{
	const struct recorded_process *source = &copier->from->processes.at[process];

	if (copier->processes[process])
		return copier->processes[process] - 1;

	const uint32_t command = copy_string(copier, source->command);
	uint32_t copy = index_intern(&copier->process_by_pid, command, source->pid, NO_MATCH);

	if (copy == NO_MATCH)
		copy = index_intern(&copier->process_by_command, command, 0, NO_MATCH);
	if (copy == NO_MATCH) {
		copy = recording_add_process(copier->to, source->pid, text_of(copier->from, source->command));
		copier->to->processes.at[copy].program = copy_module(copier, source->program);
	}
	copier->processes[process] = copy + 1;
	return copy;
}

static uint32_t copy_thread(struct copier *copier, uint32_t thread)
{
	const struct recorded_thread *source = &copier->from->threads.at[thread];

	if (!thread || copier->threads[thread])
		return copier->threads[thread];

	const uint32_t process = copy_process(copier, source->process);
	uint32_t copy = index_intern(&copier->thread_by_tid, process, source->tid, NO_MATCH);

	if (copy == NO_MATCH)
		copy = index_intern(&copier->thread_by_name, process, copy_string(copier, source->name), NO_MATCH);
	if (copy == NO_MATCH)
		copy = recording_thread(copier->to, process, source->tid, text_of(copier->from, source->name));
	return copier->threads[thread] = copy;
}

static void copy_entries(struct copier *copier)
{
	const struct recording *from = copier->from;
	uint64_t leftover_ns = 0;

	for (size_t i = 0; i < from->entries.count; i++) {
		struct recorded_entry entry = from->entries.at[i];

		if (!has_value(&entry))
			continue;
		entry.process = copy_process(copier, entry.process);
		entry.thread = copy_thread(copier, entry.thread);
		entry.stack = copier->stacks[entry.stack];
		/* Samples at another rate count by their time. What rounding leaves goes to the next entry. */
		if (from->period_ns != copier->to->period_ns) {
			leftover_ns += entry.values[VALUE_COUNT] * from->period_ns;
			entry.values[VALUE_COUNT] = leftover_ns / copier->to->period_ns;
			leftover_ns %= copier->to->period_ns;
		}
		for (size_t value = 0; copier->is_base && value < VALUE_KINDS; value++)
			entry.values[value] = -entry.values[value];
		copier->entries[i] = (uint32_t)copier->to->entries.count;
		APPEND(copier->to->entries, entry);
	}
}

static void copy_segments(struct copier *copier)
{
	for (size_t i = 0; i < copier->from->segments.count; i++) {
		struct recorded_segment segment = copier->from->segments.at[i];

		segment.module = copier->modules[segment.module];
		if (segment.module)
			recording_add_segment(copier->to, &segment);
	}
}

static void copy_times(struct copier *copier)
{
	const struct recording *from = copier->from;

	for (size_t i = 0; i < from->samples.count; i++) {
		struct recorded_sample sample = from->samples.at[i];

		sample.entry = copier->entries[sample.entry];
		if (sample.weight)
			APPEND(copier->to->samples, sample);
	}
	for (size_t i = 0; i < from->moments.count; i++) {
		const struct recorded_moment *moment = &from->moments.at[i];
		struct recorded_holding holdings[RECORDING_MAX_HOLDINGS];

		for (uint32_t at = 0; at < moment->holding_count; at++) {
			holdings[at] = from->holdings.at[moment->first_holding + at];
			holdings[at].stack = copier->stacks[holdings[at].stack];
		}
		recording_add_moment(copier->to, moment->time_ns, moment->live_bytes, moment->resident_bytes, holdings,
				     moment->holding_count);
	}
}

/* Gives whether a base brought code of its own. */
static bool copy(struct recording *to, const struct recording *from, bool is_base)
{
	struct copier copier = {
		.to = to,
		.from = from,
		.is_base = is_base,
		.modules = allocate(from->modules.count, sizeof(uint32_t)),
		.twins = allocate(from->modules.count, sizeof(uint32_t)),
		.frames = allocate(from->frames.count, sizeof(uint32_t)),
		.stacks = allocate(from->stacks.count, sizeof(uint32_t)),
		.processes = allocate(from->processes.count, sizeof(uint32_t)),
		.threads = allocate(from->threads.count, sizeof(uint32_t)),
		.entries = allocate(from->entries.count, sizeof(uint32_t)),
	};

	list_tasks(&copier);
	copy_stacks(&copier);
	copy_entries(&copier);
	copy_segments(&copier);
	if (!is_base)
		copy_times(&copier);
	free(copier.modules);
	free(copier.twins);
	free(copier.frames);
	free(copier.stacks);
	free(copier.processes);
	free(copier.threads);
	free(copier.entries);
	index_free(&copier.process_by_pid);
	index_free(&copier.process_by_command);
	index_free(&copier.thread_by_tid);
	index_free(&copier.thread_by_name);
	return copier.code_differs;
}

void recording_prune(struct recording *recording)
{
	struct recording whole = *recording;

	recording_init(recording, whole.kind);
	recording->version = whole.version;
	recording->command = recording_string(recording, text_of(&whole, whole.command));
	recording->period_ns = whole.period_ns;
	recording->elapsed_ns = whole.elapsed_ns;
	recording->user_ns = whole.user_ns;
	recording->kernel_ns = whole.kernel_ns;
	recording->start_ns = whole.start_ns;
	memcpy(recording->missing_ns, whole.missing_ns, sizeof whole.missing_ns);
	recording->sample_bytes = whole.sample_bytes;
	recording->is_snapshot = whole.is_snapshot;
	recording->omits_kernel = whole.omits_kernel;
	recording->unselected = whole.unselected;
	for (size_t i = 0; i < whole.notes.count; i++)
		recording_note(recording, "%s", text_of(&whole, whole.notes.at[i]));
	copy(recording, &whole, false);
	recording_free(&whole);
}

struct comparison recording_subtract(struct recording *recording, const struct recording *base)
{
	const struct sentence caveat = caveat_of(base);
	struct comparison comparison = {.base = base};

	recording_prune(recording);
	comparison.first_base_entry = recording->entries.count;
	comparison.code_differs = copy(recording, base, true);
	if (*caveat.text)
		recording_note(recording, "in the base, %s", caveat.text);
	if (base->period_ns != recording->period_ns)
		recording_note(recording,
			       "the base was sampled at another rate, so its samples are scaled by their time");
	return comparison;
}

struct recording without_base(const struct recording *recording, const struct comparison *comparison)
{
	struct recording view = *recording;

	if (comparison)
		view.entries.count = comparison->first_base_entry;
	return view;
}
