/* The state of the helper that `fastunwind heap` preloads. */
#ifndef FUW_PRELOAD_HEAP_TRACE_TRACER_H
#define FUW_PRELOAD_HEAP_TRACE_TRACER_H

#include "core/base/compiler.h"
#include "preload/common/live.h"
#include "preload/heap/figures.h"
#include "preload/heap/store/inventory.h"
#include "preload/heap/store/regions.h"

#pragma GCC visibility push(hidden)

#define REPLACEMENT __attribute__((visibility("default")))

enum process_state { PROCESS_NEW, PROCESS_OPENING, PROCESS_TRACED, PROCESS_UNTRACED };

/* The child of a fork finds all of this zeroed, however it was made. */
struct process {
	_Atomic enum process_state state;
	atomic_bool is_plain; /* see is_plain_call() */
	int64_t pid;
	atomic_bool is_searching, is_terminating;
	_Alignas(128) _Atomic uint32_t threads_seen;
	atomic_bool scratch_is_taken[LANE_COUNT], is_replacing_cache;
	_Atomic uint32_t mappings_lock;
	struct regions mappings;
};

struct heap_tracer {
	struct process *process;
	struct figures *figures; /* reaches the head only; see tracer_site() */
	struct ledger *ledger;
	uint32_t first_site; /* the number of record 0; lower ones belong to the process that this was forked from */
	uint32_t depth;
	uint64_t sample_bytes; /* 0: every allocation is traced */
	uint32_t bucket_bits;  /* see sample_bucket() */
	uint64_t seed, process_seed;
	bool traces_mappings, erases_whole_blocks;
	struct shared_memory area;
	_Alignas(128) _Atomic uint32_t site_end; /* a child cannot use the shared count, which its parent changes */
};

extern struct heap_tracer tracer;
extern __thread struct traced_thread this_thread __attribute__((tls_model("initial-exec")));

bool tracer_prepare(void);

/* Whether this process is traced. Starts that, and gives this thread a lane, where needed. */
ALWAYS_INLINE bool tracer_is_ready(void)
{
	return LIKELY(this_thread.mark && tracer.process->state == PROCESS_TRACED) || tracer_prepare();
}

/* The usual case: the program itself calls glibc's allocator, all calls are traced, and no option asks for more. */
ALWAYS_INLINE bool is_plain_call(void)
{
	return LIKELY(this_thread.mark) && LIKELY(tracer.process->is_plain) && LIKELY(!this_thread.busy);
}

/* A view that reaches all records that have been added. */
ALWAYS_INLINE struct figures *tracer_figures(void)
{
	return (struct figures *)(tracer.area.views[tracer.area.latest] + SHARED_HEADER_SIZE);
}

ALWAYS_INLINE struct site *tracer_site(uint32_t site)
{
	return &tracer_figures()->records[site - tracer.first_site].site;
}

/* The site of all stacks that there is no room for. */
static inline uint32_t tracer_overflow_site(void)
{
	return tracer.first_site + 1;
}

/* Gives the number of the first of that many fresh records, or 0 when there is no room. Several end a group. */
uint32_t tracer_add_records(uint32_t count);

/* Leaves a note in the recording, if there is one. */
void tracer_add_blind_spot(enum blind_spot spot);

#pragma GCC visibility pop

#endif
