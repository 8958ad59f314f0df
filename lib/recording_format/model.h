/*
 * What a recording holds, as plain lists. See fastunwind-recording(5). The tools fill it through
 * tools/recording/recording.h. It lies here because libfastunwind-symbols writes recordings too.
 */
#ifndef FUW_RECORDING_FORMAT_MODEL_H
#define FUW_RECORDING_FORMAT_MODEL_H

#include "fastunwind.h"

#include <stdbool.h>

enum recording_kind { RECORDING_HEAP = 1, RECORDING_CPU = 2, RECORDING_WALL = 3 };

/* What is added up for a stack. A profile has only the first. Blocks are followed by their bytes. */
enum recorded_value {
	VALUE_COUNT, /* samples, or allocations */
	VALUE_BYTES,
	VALUE_PEAK_BLOCKS, /* live when the heap was largest */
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
	VALUE_LIVE_BLOCKS, /* allocated and not yet freed when the recording was taken */
	VALUE_LIVE_BYTES,
	VALUE_SHORT_LIVED_BLOCKS, /* freed before their thread's next allocation */
	VALUE_SHORT_LIVED_BYTES,
	VALUE_KINDS
};

enum { STOP_KINDS = FUW_STOP_BAD_RULE + 1, RECORDING_MAX_DEPTH = 4096, RECORDING_MAX_INLINED = 256 };

enum code_kind {
	CODE_FILE,	/* an ELF file, or the vDSO */
	CODE_KERNEL,	/* the kernel and its modules */
	CODE_GENERATED, /* made at run time; reports merge its frames that have no name */
	CODE_KINDS
};

/*
 * Records refer to each other by position. Position 0 of strings, modules, stacks and threads always exists, and means
 * the empty string, no module, the empty stack and an unknown thread.
 */
struct recorded_module {
	uint32_t path, build_id; /* strings; the id is in hexadecimal */
	enum code_kind kind;
};

/* An executable PT_LOAD of a module's file. pprof needs it to find a frame's instruction. */
struct recorded_segment {
	uint32_t module;
	uint64_t address, size, file_offset; /* p_vaddr, p_memsz and p_offset */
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
	uint32_t program; /* the module of its executable, or 0 when that is unknown */
};

struct recorded_thread {
	uint32_t process, tid;
	uint32_t name; /* a string: the last name that it had */
};

enum entry_flag {
	ENTRY_JOINED = 1,   /* deeper than the copy of the stack, and continued from elsewhere at a joint */
	ENTRY_NO_STACK = 2, /* the program's stack is unknown: there are no frames, or only the kernel's */
	ENTRY_WAITING = 4,  /* the thread was not on a CPU */
	ENTRY_MAPPED = 8,   /* its blocks are anonymous mappings, not malloc's */
	ENTRY_FLAGS = 15
};

/* The sums for one stack of one thread. Several entries may have the same stack. */
struct recorded_entry {
	uint32_t process, stack;
	uint32_t stop; /* enum fuw_stop */
	uint64_t values[VALUE_KINDS];
	uint32_t thread; /* of that process, or 0 */
	uint32_t flags;	 /* enum entry_flag */
};

/* When an entry's stack was seen. The entry's count includes the weight. Samples may come in any order. */
struct recorded_sample {
	uint64_t time_ns; /* since the recording began; the file keeps whole microseconds */
	uint32_t entry;
	uint32_t weight; /* it stands for this many periods, from its time on; at least 1 */
};

/* What one call site held at a moment. */
struct recorded_holding {
	uint32_t stack;
	uint64_t bytes;
};

/* One point of a heap's timeline, over all processes. Moments are in the order of their times. */
struct recorded_moment {
	uint64_t time_ns; /* since the recording began */
	uint64_t live_bytes, resident_bytes;
	uint32_t first_holding, holding_count; /* of the sites that held the most; they are part of live_bytes */
};

/* Time that the profile should cover, and that no sample stands for. */
enum missing_time {
	MISSING_KERNEL, /* the source could not sample in the kernel */
	MISSING_LOST,	/* samples were dropped */
	MISSING_OTHER,	/* a note says why */
	MISSING_KINDS
};

#define RECORDED(type)                  \
	struct {                        \
		type *at;               \
		size_t count, capacity; \
	}

struct recording {
	enum recording_kind kind;
	uint32_t command;			 /* a string */
	uint64_t period_ns;			 /* what one sample stands for; 0 for a heap */
	uint64_t elapsed_ns, user_ns, kernel_ns; /* of the whole command; 0 when unknown */
	uint64_t start_ns;			 /* by CLOCK_REALTIME; 0 when unknown */
	uint64_t missing_ns[MISSING_KINDS];
	uint64_t sample_bytes; /* a heap's values are estimates, from one allocation in this many bytes; 0: exact */
	bool is_snapshot;      /* of a heap whose program ran on: reports open on what is live */
	bool omits_kernel;     /* kernel time was not sampled, and how much of it there was is unknown */
	uint32_t version;      /* not stored: that of the file that it was read from, or 0 */
	uint64_t unselected;   /* not stored: the samples or allocations that a report's filters took out */
	RECORDED(char *) strings;
	RECORDED(struct recorded_module) modules;
	RECORDED(struct recorded_segment) segments;
	RECORDED(struct recorded_line) lines;
	RECORDED(struct recorded_frame) frames;
	RECORDED(struct recorded_stack) stacks;
	RECORDED(struct recorded_process) processes;
	RECORDED(struct recorded_thread) threads;
	RECORDED(struct recorded_entry) entries;
	RECORDED(struct recorded_sample) samples;
	RECORDED(struct recorded_moment) moments;
	RECORDED(struct recorded_holding) holdings;
	RECORDED(uint32_t) notes;	 /* strings: whatever was dropped, cut or could not be named */
	struct recording_lookup *lookup; /* private to tools/recording/recording.c */
};

#endif
