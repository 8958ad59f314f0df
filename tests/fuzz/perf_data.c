/* A perf.data file through the reader and the converter. A stand-in for the target keeps it from opening files. */
#include "sources/perf/file.h"
#include "target/calls.h"
#include "target/frames.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(misc-unused-parameters): the stand-ins need few of them. */
struct catalog {
	struct recording *recording;
};

struct target {
	struct recording *recording;
	struct mapping last;
};

struct catalog *catalog_open(const struct catalog_config *config)
{
	return memcpy(allocate(1, sizeof(struct catalog)), &(struct catalog){config->recording},
		      sizeof(struct catalog));
}

void catalog_close(struct catalog *catalog)
{
	free(catalog);
}

void catalog_name_frames(struct catalog *catalog)
{
}

struct target *target_open_process(struct catalog *catalog, pid_t pid)
{
	abort();
}

struct target *target_open_dump(struct catalog *catalog, pid_t pid, fuw_memory_reader *read, void *read_arg)
{
	struct target *target = allocate(1, sizeof *target);

	target->recording = catalog->recording;
	return target;
}

struct target *target_fork(struct target *parent, pid_t pid)
{
	return memcpy(allocate(1, sizeof *parent), parent, sizeof *parent);
}

void target_close(struct target *target)
{
	free(target);
}

void target_map(struct target *target, const struct mapping *mapping)
{
	if (mapping->start >= mapping->end || mapping->build_id_size > FUW_BUILD_ID_MAX)
		abort();
	recording_string(target->recording, mapping->path);
	target->last = *mapping;
}

bool target_read_mappings(struct target *target)
{
	abort();
}

size_t target_read(void *target, uint64_t address, void *buffer, size_t size)
{
	abort();
}

void target_set_time(struct target *target, uint64_t time_ns)
{
}

const struct mapping *target_mapping_at(const struct target *target, uint64_t address)
{
	return address >= target->last.start ? &target->last : NULL;
}

struct module_file *target_module_at(struct target *target, uint64_t address, uint64_t *bias)
{
	return NULL;
}

bool call_can_reach(const struct module_file *file, uint64_t return_address, uint64_t callee)
{
	abort();
}

uint32_t module_file_record(struct module_file *file)
{
	abort();
}

/* Each byte of the copy, from its end, is a frame. The last one decides whether the stack is complete. */
void target_walk(struct target *target, const struct fuw_snapshot *snapshot, struct fuw_trace *trace)
{
	const uint8_t *bytes = snapshot->stack;
	const size_t size = snapshot->stack_size;

	for (trace->count = 0; trace->count < size && trace->count < 8 && trace->count < trace->max; trace->count++) {
		trace->pcs[trace->count] = (void *)(uintptr_t)bytes[size - 1 - trace->count];
		trace->sps[trace->count] = trace->count;
		trace->flags[trace->count] = 0;
	}
	trace->stop = size && bytes[0] & 1 ? FUW_STOP_COMPLETE : FUW_STOP_UNREADABLE;
}

bool target_find_rules(struct target *target, const struct fuw_trace *trace, enum patience patience)
{
	return false;
}

uint32_t target_frame(struct target *target, uint64_t address)
{
	return recording_frame(target->recording, 0, address);
}

uint32_t target_stack(struct target *target, const struct fuw_trace *trace, uint32_t caller)
{
	for (size_t i = trace->count; i--;)
		caller = recording_stack(target->recording, caller, target_frame(target, (uintptr_t)trace->pcs[i]));
	return caller;
}

void message(const char *format, ...)
{
}

/* NOLINTEND(misc-unused-parameters) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *stream = perf_file_is(data, size) ? fmemopen((void *)data, size, "r") : NULL;
	struct recording recording;

	if (!stream)
		return 0;
	fseek(stream, PERF_MAGIC_SIZE, SEEK_SET);
	perf_file_read(&recording, stream, data, "input", &(struct perf_file_options){.keeps_times = size % 2});
	recording_free(&recording);
	fclose(stream);
	return 0;
}
