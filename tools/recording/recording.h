/* A recording in memory: what `heap` and `profile` make and `report` reads. See fastunwind-recording(5). */
#ifndef FUW_RECORDING_RECORDING_H
#define FUW_RECORDING_RECORDING_H

#include "common/index.h"
#include "common/memory.h"
#include "fastunwind.h"

enum recording_kind { RECORDING_HEAP = 1, RECORDING_CPU = 2, RECORDING_WALL = 3 };

/* What is added up for a stack. A profile has only the first. */
enum value {
	VALUE_COUNT, /* samples, or allocations */
	VALUE_BYTES,
	VALUE_PEAK_BLOCKS, /* live when the process's heap was largest */
	VALUE_PEAK_BYTES,
	VALUE_LEAKED_BLOCKS, /* live at the end, and nothing reachable points to them */
	VALUE_LEAKED_BYTES,
	VALUE_INDIRECT_BLOCKS, /* those of the leaked that another leaked block points to */
	VALUE_INDIRECT_BYTES,
	VALUE_POSSIBLE_BLOCKS, /* reached only through a pointer into their middle */
	VALUE_POSSIBLE_BYTES,
	VALUE_REACHABLE_BLOCKS,
	VALUE_REACHABLE_BYTES,
	VALUE_UNSCANNED_BLOCKS, /* live at the end of a process whose memory was not searched */
	VALUE_UNSCANNED_BYTES,
	VALUE_SUPPRESSED_BLOCKS, /* leaked, possible or unscanned, and named in a suppression file */
	VALUE_SUPPRESSED_BYTES,
	VALUE_KINDS
};

enum { STOP_KINDS = FUW_STOP_BAD_RULE + 1, RECORDING_MAX_DEPTH = 4096, RECORDING_MAX_INLINED = 256 };

/*
 * Records refer to each other by position. Position 0 of strings, modules and stacks always exists, and means the
 * empty string, no module and the empty stack.
 */
struct recorded_module {
	uint32_t path, build_id; /* strings; the id is in hexadecimal */
};

/* One function at a frame's address. */
struct recorded_line {
	uint32_t function, file; /* strings */
	uint32_t line;
};

struct recorded_frame {
	uint64_t address; /* link-time, and inside the instruction: a return address less one */
	uint32_t module;
	uint32_t offset; /* of a frame with no name: from the start of its function, or 0 when that is unknown */
	uint32_t first_line, line_count; /* innermost inlined call first; none when the name is unknown */
};

struct recorded_stack {
	uint32_t caller; /* a lower position */
	uint32_t frame;
};

/* One program in one process: a process that calls exec has several. */
struct recorded_process {
	uint32_t pid;
	uint32_t command; /* a string */
};

struct recorded_entry {
	uint32_t process, stack;
	uint32_t stop; /* enum fuw_stop */
	uint64_t values[VALUE_KINDS];
};

#define RECORDED(type)                  \
	struct {                        \
		type *at;               \
		size_t count, capacity; \
	}

#define APPEND(list, ...)                                                                                    \
	((list).at = reserve((list).at, &(list).capacity, (list).count + 1, sizeof(__typeof__(*(list).at))), \
	 (list).at[(list).count++] = (__VA_ARGS__))

struct recording {
	enum recording_kind kind;
	uint32_t command;			 /* a string */
	uint64_t period_ns;			 /* what one sample stands for */
	uint64_t elapsed_ns, user_ns, kernel_ns; /* of the whole command; 0 when unknown */
	RECORDED(char *) strings;
	RECORDED(struct recorded_module) modules;
	RECORDED(struct recorded_line) lines;
	RECORDED(struct recorded_frame) frames;
	RECORDED(struct recorded_stack) stacks;
	RECORDED(struct recorded_process) processes;
	RECORDED(struct recorded_entry) entries;
	RECORDED(uint32_t) notes; /* strings: whatever was dropped, cut or could not be named */
	struct index string_index, module_index, frame_index, stack_index, note_index;
};

void recording_init(struct recording *recording, enum recording_kind kind);
void recording_free(struct recording *recording);

/* Each gives the position of the record, which is added unless an equal one is there. */
uint32_t recording_string(struct recording *recording, const char *text);
uint32_t recording_module(struct recording *recording, const char *path, const char *build_id);
uint32_t recording_frame(struct recording *recording, uint32_t module, uint64_t address);
uint32_t recording_stack(struct recording *recording, uint32_t caller, uint32_t frame);

uint32_t recording_add_process(struct recording *recording, uint32_t pid, const char *command);
void recording_add_entry(struct recording *recording, const struct recorded_entry *entry);

/* The lines of one frame must be added together. */
void recording_add_line(struct recording *recording, uint32_t frame, const char *function, const char *file,
			uint32_t line);

/* One sentence for the summary and for every report. A repeated one is kept once. */
void recording_note(struct recording *recording, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct totals {
	uint64_t values[VALUE_KINDS];
	uint64_t stops[STOP_KINDS]; /* VALUE_COUNT by enum fuw_stop */
};

struct totals recording_totals(const struct recording *recording);

/* How many of an entry's values this kind of recording uses. */
static inline size_t recording_value_count(const struct recording *recording)
{
	return recording->kind == RECORDING_HEAP ? VALUE_KINDS : 1;
}

/* "heap", "cpu" or "wall". */
const char *recording_kind_name(enum recording_kind kind);

/* The name that JSON and --value use, such as "leaked_bytes". */
const char *recording_value_name(const struct recording *recording, enum value value);

#endif
