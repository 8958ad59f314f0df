#include "report/mappings.h"

#include <stdlib.h>
#include <string.h>

/* pprof holds a mapping against the file's segments by pages of this size. */
#define PAGE UINT64_C(4096)
#define FIRST_MOVED UINT64_C(0x550000000000)

enum { MOST_SEGMENTS = 64 }; /* that are searched for a frame; linkers make one to three */

static bool looks_like_program(const char *path)
{
	return *path == '/' && !strstr(basename(path), ".so");
}

/* Of the programs that ran, the one that did most. Where that was not recorded, the paths have to tell. */
static uint32_t main_program(const struct recording *recording)
{
	int64_t *weights = allocate(recording->modules.count, sizeof *weights);
	uint32_t best = 0;

	for (size_t i = 0; i < recording->entries.count; i++) {
		const int64_t count = (int64_t)recording->entries.at[i].values[VALUE_COUNT];

		weights[recording->processes.at[recording->entries.at[i].process].program] += count > 0 ? count : 0;
	}
	for (size_t i = 0; i < recording->processes.count; i++) {
		const uint32_t program = recording->processes.at[i].program;

		if (program && (!best || weights[program] > weights[best]))
			best = program;
	}
	for (uint32_t i = 1; i < recording->modules.count && !best; i++)
		if (looks_like_program(recording->strings.at[recording->modules.at[i].path]))
			best = i;
	free(weights);
	return best;
}

struct placer {
	struct pprof_mappings *mappings;
	const struct recording *recording;
	uint32_t *first_segment, *next_segment; /* a list for each module, by position plus one */
	struct index placed;
	uint32_t program;
	uint64_t next_start;
};

static struct pprof_mapping place(struct placer *placer, const struct recorded_segment *segment)
{
	const uint64_t lead = segment->file_offset % PAGE, size = (lead + segment->size + PAGE - 1) / PAGE * PAGE;
	uint64_t start = segment->address - lead;

	/* The program keeps its addresses, since the pprof of Go 1.19 cannot disassemble code that was moved. */
	if (segment->module != placer->program) {
		start = placer->next_start;
		placer->next_start += size + PAGE;
	}
	return (struct pprof_mapping){segment->module, start, start + size, segment->file_offset - lead,
				      start + lead - segment->address};
}

/* With no segment, the mapping spans everything and the addresses stay as they are. */
static uint32_t mapping_for(struct placer *placer, uint32_t module, uint32_t segment)
{
	struct pprof_mappings *mappings = placer->mappings;
	const uint32_t at = index_intern(&placer->placed, module, segment, mappings->list.count);

	if (at == mappings->list.count) {
		const struct pprof_mapping mapping =
			segment ? place(placer, &placer->recording->segments.at[segment - 1])
				: (struct pprof_mapping){.module = module, .limit = UINT64_MAX};

		APPEND(mappings->list, mapping);
	}
	return at + 1;
}

static uint32_t segment_of(const struct placer *placer, const struct recorded_frame *frame)
{
	uint32_t at = placer->first_segment[frame->module];

	for (unsigned tried = 0; at && tried < MOST_SEGMENTS; tried++, at = placer->next_segment[at - 1])
		if (frame->address - placer->recording->segments.at[at - 1].address <
		    placer->recording->segments.at[at - 1].size)
			return at;
	return 0;
}

void pprof_mappings_init(struct pprof_mappings *mappings, const struct recording *recording)
{
	const uint32_t program = main_program(recording);
	struct placer placer = {
		.mappings = mappings,
		.recording = recording,
		.first_segment = allocate(recording->modules.count, sizeof *placer.first_segment),
		.next_segment = allocate(recording->segments.count, sizeof *placer.next_segment),
		.program = program,
		.next_start = FIRST_MOVED,
	};

	*mappings = (struct pprof_mappings){.of_frame = allocate(recording->frames.count, sizeof *mappings->of_frame)};
	for (uint32_t at = (uint32_t)recording->segments.count; at; at--) {
		placer.next_segment[at - 1] = placer.first_segment[recording->segments.at[at - 1].module];
		placer.first_segment[recording->segments.at[at - 1].module] = at;
	}
	if (program)
		mapping_for(&placer, program, placer.first_segment[program]);
	for (size_t i = 0; i < recording->frames.count; i++) {
		const struct recorded_frame *frame = &recording->frames.at[i];

		if (frame->module)
			mappings->of_frame[i] = mapping_for(&placer, frame->module, segment_of(&placer, frame));
	}
	free(placer.first_segment);
	free(placer.next_segment);
	index_free(&placer.placed);
}

void pprof_mappings_free(struct pprof_mappings *mappings)
{
	free(mappings->list.at);
	free(mappings->of_frame);
}
