/* Builds a recording in memory: what `heap` and `profile` make and `report` reads. The lists are in model.h. */
#ifndef FUW_RECORDING_RECORDING_H
#define FUW_RECORDING_RECORDING_H

#include "common/index.h"
#include "common/memory.h"
#include "recording_format/model.h"

#define APPEND(list, ...)                                                                                    \
	((list).at = reserve((list).at, &(list).capacity, (list).count + 1, sizeof(__typeof__(*(list).at))), \
	 (list).at[(list).count++] = (__VA_ARGS__))

/* No machine maps code where the top two bits are 01. */
#define RECORDING_NO_ADDRESS (UINT64_C(1) << 62)

static inline bool frame_has_address(const struct recorded_frame *frame)
{
	return frame->address >> 62 != 1;
}

enum { RECORDING_MAX_MOMENTS = 1024, RECORDING_MAX_HOLDINGS = 32 };

void recording_init(struct recording *recording, enum recording_kind kind);
void recording_free(struct recording *recording);

/* Each gives the position of the record, which is added unless an equal one is there. */
uint32_t recording_string(struct recording *recording, const char *text);
uint32_t recording_module(struct recording *recording, const char *path, const char *build_id);
uint32_t recording_frame(struct recording *recording, uint32_t module, uint64_t address);
uint32_t recording_stack(struct recording *recording, uint32_t caller, uint32_t frame);

/* Always adds one: two different files can have one path and one build id. */
uint32_t recording_add_module(struct recording *recording, const char *path, const char *build_id);

/* As recording_module(), for code that has no file, such as "[kernel]" or "[generated code]". */
uint32_t recording_module_of_kind(struct recording *recording, enum code_kind kind, const char *name);

/*
 * A frame that is known by its name alone, as for generated code, where one address can hold several functions in turn.
 * Its address is a serial number with RECORDING_NO_ADDRESS set. The file may be "".
 */
uint32_t recording_named_frame(struct recording *recording, uint32_t module, const char *function, const char *file,
			       uint32_t line);

/* A thread of a process's position. A name that is not NULL replaces the one that it had. */
uint32_t recording_thread(struct recording *recording, uint32_t process, uint32_t tid, const char *name);

/* A repeated one is kept once. */
void recording_add_segment(struct recording *recording, const struct recorded_segment *segment);

uint32_t recording_add_process(struct recording *recording, uint32_t pid, const char *command);

/* Sums with no times: a heap's, or samples whose times are unknown. */
void recording_add_entry(struct recording *recording, const struct recorded_entry *entry);

struct sample_event {
	uint64_t time_ns; /* since the recording began */
	uint32_t thread;  /* from recording_thread() */
	uint32_t stack;
	uint32_t stop;	 /* enum fuw_stop */
	uint32_t flags;	 /* enum entry_flag; the empty stack always gets ENTRY_NO_STACK */
	uint32_t weight; /* periods from that time on, as for a long wait; 0 means 1 */
};

/* Finds or adds the entry, adds the weight to it, and lists the sample in 16 bytes. */
void recording_add_sample(struct recording *recording, const struct sample_event *event);

/*
 * Adds a point to a heap's timeline, no earlier than the last. It keeps the RECORDING_MAX_HOLDINGS largest holdings,
 * whose stacks must differ. Beyond RECORDING_MAX_MOMENTS the timeline is thinned evenly: the first, the last and the
 * highest of each stretch of time stay.
 */
void recording_add_moment(struct recording *recording, uint64_t time_ns, uint64_t live_bytes, uint64_t resident_bytes,
			  const struct recorded_holding *holdings, size_t count);

/* The lines of one frame must be added together. */
void recording_add_line(struct recording *recording, uint32_t frame, const char *function, const char *file,
			uint32_t line);

/* One sentence for the summary and for every report. A repeated one is kept once. */
void recording_note(struct recording *recording, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct totals {
	uint64_t values[VALUE_KINDS];
	uint64_t mapped[VALUE_KINDS]; /* the part of the values that is ENTRY_MAPPED */
	uint64_t stops[STOP_KINDS];   /* VALUE_COUNT by enum fuw_stop */
	uint64_t joined;	      /* the part of the complete that is ENTRY_JOINED */
	uint64_t no_stack;	      /* the part of FUW_STOP_UNREADABLE that is ENTRY_NO_STACK */
};

struct totals recording_totals(const struct recording *recording);

/* How many of an entry's values this kind of recording uses. */
static inline size_t recording_value_count(const struct recording *recording)
{
	return recording->kind == RECORDING_HEAP ? VALUE_KINDS : 1;
}

/* "heap", "cpu" or "wall". */
const char *recording_kind_name(enum recording_kind kind);

/* "file", "kernel" or "generated". */
const char *code_kind_name(enum code_kind kind);

/* The name that JSON and --value use, such as "leaked_bytes". */
const char *recording_value_name(const struct recording *recording, enum recorded_value value);

#endif
