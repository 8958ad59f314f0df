/* From a struct fuw_trace to a walk, and back. */
#ifndef FUW_CORE_WALK_REQUEST_H
#define FUW_CORE_WALK_REQUEST_H

#include "core/base/hash.h"
#include "core/base/sized.h"
#include "core/walk/walk.h"

static inline bool trace_is_understood(const struct fuw_trace *trace)
{
	return trace && struct_is_understood(trace, trace->size, sizeof *trace) && (trace->pcs || !trace->max) &&
	       !(trace->options & ~(uint32_t)(FUW_OPTION_HASH | FUW_OPTION_NO_FALLBACK));
}

static inline void walk_take_request(struct walk *walk, const struct fuw_trace *trace)
{
	walk->pcs = trace->pcs;
	walk->sps = trace->sps;
	walk->flags = trace->flags;
	walk->max = trace->max;
	walk->skip = trace->skip;
	walk->no_fallback = trace->options & FUW_OPTION_NO_FALLBACK;
}

/* Gives 0, for the public call to pass on. */
static inline int trace_add_hash(struct fuw_trace *trace)
{
	trace->hash = trace->options & FUW_OPTION_HASH ? fuw_hash(trace->pcs, trace->count * sizeof *trace->pcs, 0) : 0;
	return 0;
}

#endif
