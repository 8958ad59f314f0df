/* The public call that writes a depot as a recording. */
#include "recording_format/encode.h"
#include "symbols/range_map.h"
#include "symbols/symbolizer.h"
#include "symbols/write_all.h"

#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

/* Something that has its position in the recording: a string by its text, the others by two numbers. */
struct listed {
	uint64_t first, second;
	uint32_t position;
	bool is_new;
	struct frame_facts facts; /* of a frame */
	char text[];
};

struct builder {
	struct recording recording;
	struct fuw_symbolizer *symbolizer;
	void *strings, *modules, *frames, *stacks; /* tsearch(3) trees of struct listed */
	void *pcs[RECORDING_MAX_DEPTH];
	const struct listed *stack[RECORDING_MAX_DEPTH];
	uint64_t total;
	int status; /* once it has failed, nothing else counts */
};

static void *with_room(struct builder *builder, void *array, size_t *capacity, size_t count, size_t item_size)
{
	void *grown = count < UINT32_MAX ? fuw_array_grow(array, capacity, count, item_size) : NULL;

	if (!grown)
		builder->status = -ENOMEM;
	return grown ? grown : array;
}

/* Gives the position of the new item. */
#define ADD(builder, list, ...)                                                                                 \
	((builder)->recording.list.at =                                                                         \
		 with_room(builder, (builder)->recording.list.at, &(builder)->recording.list.capacity,          \
			   (builder)->recording.list.count, sizeof(__typeof__(*(builder)->recording.list.at))), \
	 (builder)->status ? 0                                                                                  \
			   : ((builder)->recording.list.at[(builder)->recording.list.count] = (__VA_ARGS__),    \
			      (uint32_t)(builder)->recording.list.count++))

static int compare_listed(const void *left, const void *right)
{
	const struct listed *a = left, *b = right;

	if (a->first != b->first)
		return a->first < b->first ? -1 : 1;
	return a->second != b->second ? (a->second < b->second ? -1 : 1) : strcmp(a->text, b->text);
}

/* The caller gives a new one its position. NULL after a failure. */
static struct listed *find_or_list(struct builder *builder, void **tree, uint64_t first, uint64_t second,
				   const char *text)
{
	const size_t text_size = strlen(text) + 1;
	struct listed *fresh = builder->status ? NULL : malloc(sizeof *fresh + text_size), **place = NULL;

	if (fresh) {
		*fresh = (struct listed){.first = first, .second = second};
		memcpy(fresh->text, text, text_size);
		place = tsearch(fresh, tree, compare_listed);
	}
	if (place)
		(*place)->is_new = *place == fresh;
	else if (!builder->status)
		builder->status = -ENOMEM;
	if (!place || *place != fresh)
		free(fresh);
	return place ? *place : NULL;
}

static uint32_t add_string(struct builder *builder, const char *text)
{
	struct listed *string = text && *text ? find_or_list(builder, &builder->strings, 0, 0, text) : NULL;

	if (string && string->is_new)
		string->position = ADD(builder, strings, string->text);
	return string ? string->position : 0;
}

static void add_note(struct builder *builder, const char *text)
{
	const size_t known = builder->recording.strings.count;
	const uint32_t string = add_string(builder, text);

	if (string >= known)
		ADD(builder, notes, string);
}

/* All code that is in no file is one module. */
static uint32_t add_module(struct builder *builder, const struct fuw_module *loaded)
{
	char id[2 * FUW_BUILD_ID_MAX + 1] = "";

	for (size_t i = 0; loaded->path && i < loaded->build_id_size; i++)
		snprintf(id + 2 * i, 3, "%02x", loaded->build_id[i]);

	const uint32_t path = add_string(builder, loaded->path ? loaded->path : "[generated]");
	const struct recorded_module names = {path, add_string(builder, id), loaded->path ? CODE_FILE : CODE_GENERATED};
	struct listed *module = find_or_list(builder, &builder->modules, names.path, names.build_id, "");

	if (module && module->is_new)
		module->position = ADD(builder, modules, names);
	return module ? module->position : 0;
}

static void add_lines(struct builder *builder, const struct fuw_symbol *symbol, struct recorded_frame *frame)
{
	frame->first_line = (uint32_t)builder->recording.lines.count;
	if (symbol && !symbol->function && !symbol->file && !symbol->inlined_into)
		return;
	for (; symbol; symbol = symbol->inlined_into) {
		if (symbol->inlined_into && frame->line_count == RECORDING_MAX_INLINED - 1) {
			add_note(builder, "inlined calls more than 256 deep were left out");
			continue;
		}

		const uint32_t function = add_string(builder, symbol->function);
		const struct recorded_line line = {function, add_string(builder, symbol->file), symbol->line};

		ADD(builder, lines, line);
		frame->line_count++;
	}
}

static const struct listed *add_frame(struct builder *builder, const void *pc, uint32_t flags)
{
	struct listed *known = find_or_list(builder, &builder->frames, (uintptr_t)pc, flags, "");

	if (!known || !known->is_new)
		return known;
	known->facts = fuw_symbolizer_facts(builder->symbolizer, pc, flags);

	const uint64_t address = fuw_lookup_address((uintptr_t)pc, known->facts.flags);
	struct fuw_module loaded = {.size = sizeof loaded};
	struct fuw_symbol *symbol;

	if (fuw_module_find((const void *)address, &loaded) != 0 || !loaded.path)
		loaded = (struct fuw_module){0};
	if (fuw_symbolize(builder->symbolizer, pc, known->facts.flags, &symbol) == -ENOMEM)
		builder->status = -ENOMEM;

	struct recorded_frame frame = {.address = address - loaded.bias, .module = add_module(builder, &loaded)};

	add_lines(builder, symbol, &frame);
	fuw_symbol_free(symbol);
	if (!frame.line_count && known->facts.function_start)
		frame.offset = (uint32_t)(frame.address - known->facts.function_start);
	known->position = ADD(builder, frames, frame);
	return known;
}

/* Of the frames in builder->stack. */
static uint32_t add_stack(struct builder *builder, size_t depth)
{
	uint32_t caller = 0;

	while (depth-- && !builder->status) {
		const uint32_t frame = builder->stack[depth]->position;
		struct listed *stack = find_or_list(builder, &builder->stacks, caller, frame, "");

		if (stack && stack->is_new)
			stack->position = ADD(builder, stacks, (struct recorded_stack){caller, frame});
		caller = stack ? stack->position : 0;
	}
	return caller;
}

static void add_values(struct builder *builder, const struct fuw_weight *weight, struct recorded_entry *entry)
{
	const uint64_t period = builder->recording.period_ns;

	entry->values[VALUE_COUNT] = weight->count;
	if (builder->recording.kind == RECORDING_HEAP) {
		entry->values[VALUE_BYTES] = weight->bytes;
		/* Nothing was searched for leaks, so no report may say that there are none. */
		entry->values[VALUE_LIVE_BLOCKS] = entry->values[VALUE_UNSCANNED_BLOCKS] = weight->live_count;
		entry->values[VALUE_LIVE_BYTES] = entry->values[VALUE_UNSCANNED_BYTES] = weight->live_bytes;
	}
	for (size_t i = 0; i < VALUE_KINDS; i++)
		if (__builtin_add_overflow(builder->total, entry->values[i], &builder->total) ||
		    builder->total > INT64_MAX / (period ? period : 1))
			builder->status = -EOVERFLOW;
}

static void add_entry(struct builder *builder, const struct fuw_depot *depot, uint32_t id,
		      const struct fuw_recording_config *config)
{
	struct fuw_weight weight = {.stop = FUW_STOP_COMPLETE};
	const size_t depth = id ? fuw_depot_get(depot, id, builder->pcs, RECORDING_MAX_DEPTH) : 0;
	const uint64_t total_before = builder->total;
	struct recorded_entry entry = {.flags = depth ? 0 : ENTRY_NO_STACK};
	const struct listed *last =
		depth ? add_frame(builder, builder->pcs[depth - 1], depth > 1 ? 0 : config->first_flags) : NULL;
	uint32_t flags = config->first_flags;

	/* A depot does not know why a walk ended. Mostly it had as many frames as were asked for. */
	if (!last || !last->facts.is_outermost)
		weight.stop = FUW_STOP_FULL;
	config->weigh(config->weigh_arg, id, &weight);
	if (weight.stop >= STOP_KINDS)
		builder->status = -EINVAL;
	add_values(builder, &weight, &entry);
	if (builder->total == total_before)
		return;
	if (!id)
		add_note(builder, "some stacks are missing, because the program's depot was full");
	for (size_t i = 0; i < depth && (builder->stack[i] = add_frame(builder, builder->pcs[i], flags)); i++)
		flags = fuw_flags_of_caller(builder->stack[i]->facts.flags);
	entry.stack = add_stack(builder, depth);
	entry.stop = weight.stop;
	ADD(builder, entries, entry);
}

static void add_process(struct builder *builder)
{
	struct fuw_module program = {.size = sizeof program};
	struct recorded_process process = {.pid = (uint32_t)getpid()};

	ADD(builder, strings, NULL);
	ADD(builder, modules, (struct recorded_module){0});
	ADD(builder, stacks, (struct recorded_stack){0});
	ADD(builder, threads, (struct recorded_thread){0});
	process.command = builder->recording.command = add_string(builder, program_invocation_name);
	if (fuw_module_find((const void *)getauxval(AT_ENTRY), &program) == 0)
		process.program = add_module(builder, &program);
	ADD(builder, processes, process);
}

static void build(struct builder *builder, const struct fuw_depot *depot, const struct fuw_recording_config *config)
{
	struct recording *recording = &builder->recording;
	uint32_t last = 0;

	recording->kind = (enum recording_kind)config->kind;
	recording->period_ns = config->period_ns;
	/* If the program traces malloc, our own work adds stacks. */
	for (uint32_t id = 0; (id = fuw_depot_next(depot, id));)
		last = id;
	add_process(builder);
	add_entry(builder, depot, 0, config);
	for (uint32_t id = 0; !builder->status && (id = fuw_depot_next(depot, id)) && id <= last;)
		add_entry(builder, depot, id, config);
	recording->is_snapshot = recording->kind == RECORDING_HEAP;
	if (fuw_symbolizer_ran_short(builder->symbolizer))
		add_note(builder,
			 "names or lines may be missing, because the program ran out of memory or descriptors");
}

static void free_builder(struct builder *builder)
{
	struct recording *recording = &builder->recording;
	void *const trees[] = {builder->strings, builder->modules, builder->frames, builder->stacks};
	void *const lists[] = {recording->strings.at, recording->modules.at, recording->lines.at,
			       recording->frames.at,  recording->stacks.at,  recording->processes.at,
			       recording->threads.at, recording->entries.at, recording->notes.at};

	for (size_t i = 0; i < sizeof trees / sizeof *trees; i++)
		tdestroy(trees[i], free);
	for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
		free(lists[i]);
	free(builder);
}

static int write_and_close(int fd, const uint8_t *file, size_t size)
{
	if (fd < 0)
		return -errno;

	const int status = fuw_write_all(fd, (const char *)file, size);

	return close(fd) == 0 || status ? status : -errno;
}

/* A regular file is replaced whole or not at all. */
static int store(const char *path, const uint8_t *file, size_t size)
{
	struct stat old;
	char *temporary;

	if (stat(path, &old) == 0 && !S_ISREG(old.st_mode))
		return write_and_close(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), file, size);

	char *resolved = realpath(path, NULL);
	int status = -ENOMEM;

	if (resolved)
		path = resolved;
	if (asprintf(&temporary, "%s.%d.tmp", path, gettid()) >= 0) {
		unlink(temporary);
		status = write_and_close(open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), file, size);
		if (status == 0 && rename(temporary, path) != 0)
			status = -errno;
		if (status != 0)
			unlink(temporary);
		free(temporary);
	}
	free(resolved);
	return status;
}

static bool is_valid(const struct fuw_recording_config *config)
{
	return config && fuw_is_understood(&config->size, sizeof *config) && config->weigh &&
	       config->kind >= FUW_RECORDING_HEAP && config->kind <= FUW_RECORDING_WALL &&
	       !(config->first_flags & ~(uint32_t)FUW_FRAME_INTERRUPTED) && config->period_ns <= INT64_MAX &&
	       (config->kind == FUW_RECORDING_HEAP) == !config->period_ns;
}

int fuw_write_recording(struct fuw_symbolizer *symbolizer, const char *path, const struct fuw_depot *depot,
			const struct fuw_recording_config *config)
{
	if (!path || !depot || !is_valid(config))
		return -EINVAL;
	symbolizer = fuw_symbolizer_or_default(symbolizer);

	const int error = errno;
	struct builder *builder = symbolizer ? calloc(1, sizeof *builder) : NULL;
	int status = -ENOMEM;
	uint8_t *file = NULL;
	size_t size = 0;

	if (builder) {
		builder->symbolizer = symbolizer;
		build(builder, depot, config);
		status = builder->status ? builder->status : fuw_recording_encode(&builder->recording, &file, &size);
		free_builder(builder);
	}
	if (status == 0)
		status = store(path, file, size);
	free(file);
	errno = error;
	return status;
}
