/* backtrace(), unw_backtrace() and unw_backtrace2(). */
#include "compat/abi.h"
#include "compat/entries.h"
#include "compat/frames.h"
#include "compat/statistics.h"
#include "self/space/private.h"

static NEVER_INLINE size_t counted_backtrace(void **pcs, int size, const struct entry *entry, enum counted_call call)
{
	enum fuw_stop stop = FUW_STOP_FULL;
	const size_t count = size > 0 ? fuw_private_backtrace(pcs, (size_t)size, entry, &stop) : 0;

	count_capture(call);
	count_stop(call, stop);
	return count;
}

ALWAYS_INLINE size_t backtrace_for(enum counted_call call, void **pcs, int size, const struct entry *entry)
{
	if (UNLIKELY(size <= 0 || is_counting()))
		return counted_backtrace(pcs, size, entry, call);
	return fuw_private_backtrace(pcs, (size_t)size, entry, NULL);
}

size_t fuw_compat_backtrace(void **pcs, int size, const struct entry *entry)
{
	return backtrace_for(CALL_BACKTRACE, pcs, size, entry);
}

size_t fuw_compat_unw_backtrace(void **pcs, int size, const struct entry *entry)
{
	return backtrace_for(CALL_UNW_BACKTRACE, pcs, size, entry);
}

static NEVER_INLINE size_t backtrace_from_context(void **pcs, size_t max, const void *context, bool is_interrupted)
{
	struct batch batch = {.pcs = pcs, .max = max};
	struct walk_point point;

	fuw_compat_walk_context(&batch, context, is_interrupted, &point, &point);
	count_capture(CALL_UNW_BACKTRACE2);
	count_stop(CALL_UNW_BACKTRACE2, batch.stop);
	return batch.count;
}

size_t fuw_compat_unw_backtrace2(void **pcs, int size, const void *context, int flag, const struct entry *entry)
{
	if (!context || size <= 0)
		return backtrace_for(CALL_UNW_BACKTRACE2, pcs, size, entry);
	if (flag && flag != UNW_INIT_SIGNAL_FRAME)
		return 0;
	return backtrace_from_context(pcs, (size_t)size, context, flag);
}
