/* The capture calls: each says where the walk starts and where its frames go. */
#include "self/capture/capture.h"

#include "core/walk/request.h"
#include "self/capture/checked.h"

#include <errno.h>

NEVER_INLINE enum fuw_stop fuw_walk_rest(struct capture *stuck, const struct entry *entry)
{
	struct fuw_trace trace = {.pcs = stuck->request.pcs, .max = stuck->request.max};

	fuw_hand_over(&(struct origin){.entry = entry}, stuck, &trace);
	stuck->count = trace.count;
	return trace.stop;
}

ALWAYS_INLINE size_t finish_backtrace(void **pcs, size_t max, const struct entry *entry, struct followed followed,
				      enum fuw_stop *stop)
{
	struct capture capture;

	capture.request = (struct request){.pcs = pcs, .max = max, .wants_stop = stop};

	const enum fast_end end = fuw_fast_path_finish(&capture, entry, followed.count, followed.pc, followed.sp);
	const enum fuw_stop reason = end != FAST_STUCK ? stop_for(end) : fuw_walk_rest(&capture, entry);

	if (stop)
		*stop = reason;
	return capture.count;
}

/* Its arguments all fit into registers, so its caller's frame is gone before the walker needs the room. */
static NEVER_INLINE size_t finish_without_stop(void **pcs, size_t max, const struct entry *entry, size_t count,
					       uint64_t pc, uint64_t sp)
{
	return finish_backtrace(pcs, max, entry, (struct followed){count, pc, sp}, NULL);
}

size_t fuw_backtrace_from(void **pcs, size_t max, const struct entry *entry)
{
	struct followed followed;
	const size_t count = follow_prediction((struct request){.pcs = pcs, .max = max}, entry, &followed) != FAST_STUCK
				     ? followed.count
				     : finish_without_stop(pcs, max, entry, followed.count, followed.pc, followed.sp);

	check_result(entry, (struct fuw_trace){.pcs = pcs, .max = max, .count = count}, NULL, NULL, 0);
	return count;
}

size_t fuw_private_backtrace(void **pcs, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	if (!stop)
		return fuw_backtrace_from(pcs, max, entry);

	const size_t count = finish_backtrace(pcs, max, entry, (struct followed){.count = NOTHING_TRIED}, stop);

	check_result(entry, (struct fuw_trace){.pcs = pcs, .max = max, .count = count}, stop, NULL, 0);
	return count;
}

ALWAYS_INLINE struct request request_for(const struct fuw_trace *trace, uintptr_t *sps)
{
	return (struct request){trace->pcs, sps, trace->flags, trace->max, trace->skip, .wants_stop = true};
}

/* Only on the thread's own stack, as far as that is proven. */
static NEVER_INLINE enum fast_end start_at_context(struct capture *capture, const void *context)
{
	const struct span stack = thread_stack(thread_self());
	struct unloadables unloadables;

	unloadables.count = 0;
	capture->count = 0;
	capture->frame.sp = stack.low;
	capture->top = stack.high;
	if (capture->request.skip || !capture->request.max)
		return FAST_STUCK;

	/* A handler on another stack may lack this one's protection key. */
	const uint32_t rights = allow_reading_all_keys();
	const enum fast_end end = fuw_fast_path_resume(capture, context, &unloadables);

	restore_key_rights(rights);
	return end;
}

static NEVER_INLINE int finish_trace(struct fuw_trace *trace, const struct entry *entry, size_t count, uint64_t pc,
				     uint64_t sp)
{
	const struct origin origin = {.entry = entry, .context = trace->context};
	struct capture capture;

	capture.request = request_for(trace, trace->sps);

	const enum fast_end end = trace->context ? start_at_context(&capture, trace->context)
						 : fuw_fast_path_finish(&capture, entry, count, pc, sp);

	if (end == FAST_STUCK) {
		fuw_hand_over(&origin, trace->context && !capture.count ? NULL : &capture, trace);
	} else {
		trace->count = capture.count;
		trace->stop = stop_for(end);
	}
	check_capture(&origin, trace);
	return trace_add_hash(trace);
}

size_t fuw_backtrace_context(const void *ucontext, void **pcs, size_t max)
{
	struct fuw_trace trace = {.pcs = pcs, .max = max, .context = ucontext};

	if (ucontext)
		finish_trace(&trace, NULL, NOTHING_TRIED, 0, 0);
	return trace.count;
}

int fuw_capture_from(struct fuw_trace *trace, const struct entry *entry)
{
	struct followed followed = {.count = NOTHING_TRIED};

	if (!trace_is_understood(trace))
		return -EINVAL;

	/* Twice, so that the loops are compiled with and without sps. */
	const enum fast_end end = trace->context ? FAST_STUCK
				  : trace->sps	 ? follow_prediction(request_for(trace, trace->sps), entry, &followed)
						 : follow_prediction(request_for(trace, NULL), entry, &followed);

	if (end == FAST_STUCK)
		return finish_trace(trace, entry, followed.count, followed.pc, followed.sp);
	trace->count = followed.count;
	trace->stop = stop_for(end);
	check_capture(&(struct origin){.entry = entry}, trace);
	return trace_add_hash(trace);
}
int fuw_private_capture(struct fuw_trace *trace, const struct entry *entry) __attribute__((alias("fuw_capture_from")));
