/*
 * _Unwind_Backtrace() and the accessors for its callbacks. During a throw, the accessors get another unwinder's
 * contexts and pass those on. All are weak, so that libgcc's take their place together when it is linked statically.
 */
#include "compat/entries.h"
#include "compat/frames.h"
#include "compat/llvm.h"
#include "compat/original.h"
#include "compat/procedure.h"
#include "compat/statistics.h"
#include "interpose/next.h"

/* No address. Every other unwinder starts its contexts with a pointer. */
static const uint64_t context_mark = UINT64_C(0xf0fa57c027e872ed);

struct _Unwind_Context {
	uint64_t mark;
	struct frames frames;
};

static bool is_ours(const struct _Unwind_Context *context)
{
	return LIKELY(context->mark == context_mark);
}

_Unwind_Reason_Code fuw_compat_unwind_backtrace(_Unwind_Trace_Fn visit, void *argument, const struct entry *entry)
{
	struct _Unwind_Context context;
	struct frames *const frames = &context.frames;

	if (belongs_to_llvm(entry))
		return fuw_compat_llvm_backtrace(visit, argument, entry);
	context.mark = context_mark;
	count_capture(CALL_UNWIND_BACKTRACE);
	if (!fuw_frames_from_entry(frames, entry))
		return _URC_FATAL_PHASE1_ERROR;
	do {
		if (visit(&context, argument) != _URC_NO_REASON)
			return _URC_FATAL_PHASE1_ERROR;
	} while (frames_step(frames));
	if (frames->stop == FUW_STOP_NO_RULE || frames->stop == FUW_STOP_UNKNOWN_CODE)
		return _URC_END_OF_STACK;
	if (frames->stop != FUW_STOP_COMPLETE)
		return _URC_FATAL_PHASE1_ERROR;
	count_stop(CALL_UNWIND_BACKTRACE, FUW_STOP_COMPLETE);
	frames_pass_end(frames);
	return visit(&context, argument) == _URC_NO_REASON ? _URC_END_OF_STACK : _URC_FATAL_PHASE1_ERROR;
}

/* Apart, so that the accessors which run for every frame need no frame of their own. */
static NEVER_INLINE _Unwind_Ptr foreign_ip(struct _Unwind_Context *context)
{
	return CALL_UNWINDER(_Unwind_GetIP, context);
}

REPLACEMENT _Unwind_Ptr _Unwind_GetIP(struct _Unwind_Context *context)
{
	return is_ours(context) ? frames_pc(&context->frames) : foreign_ip(context);
}

REPLACEMENT _Unwind_Ptr _Unwind_GetIPInfo(struct _Unwind_Context *context, int *is_interrupted)
{
	if (!is_ours(context))
		return CALL_UNWINDER(_Unwind_GetIPInfo, context, is_interrupted);
	*is_interrupted = frames_have_flag(&context->frames, FUW_FRAME_INTERRUPTED);
	return frames_pc(&context->frames);
}

/* That of the frame which this one called, as in libgcc. */
REPLACEMENT _Unwind_Word _Unwind_GetCFA(struct _Unwind_Context *context)
{
	return is_ours(context) ? frames_sp(&context->frames) : CALL_UNWINDER(_Unwind_GetCFA, context);
}

REPLACEMENT _Unwind_Word _Unwind_GetGR(struct _Unwind_Context *context, int number)
{
	uint64_t value = 0;

	if (!is_ours(context))
		return CALL_UNWINDER(_Unwind_GetGR, context, number);
	if (fuw_frames_register(&context->frames, number, &value))
		return value;
	return number == host_machine()->ra ? frames_pc(&context->frames) : 0;
}

static struct unw_proc_info procedure_of(const struct _Unwind_Context *context)
{
	struct unw_proc_info info;

	fuw_compat_procedure_info(frames_lookup_address(&context->frames), &info);
	return info;
}

REPLACEMENT _Unwind_Ptr _Unwind_GetRegionStart(struct _Unwind_Context *context)
{
	return is_ours(context) ? procedure_of(context).start_ip : CALL_UNWINDER(_Unwind_GetRegionStart, context);
}

REPLACEMENT void *_Unwind_GetLanguageSpecificData(struct _Unwind_Context *context)
{
	if (!is_ours(context))
		return CALL_UNWINDER(_Unwind_GetLanguageSpecificData, context);
	return (void *)procedure_of(context).lsda;
}

/* Neither of our machines encodes pointers relative to these two. */
REPLACEMENT _Unwind_Ptr _Unwind_GetDataRelBase(struct _Unwind_Context *context)
{
	return is_ours(context) ? 0 : CALL_UNWINDER(_Unwind_GetDataRelBase, context);
}

REPLACEMENT _Unwind_Ptr _Unwind_GetTextRelBase(struct _Unwind_Context *context)
{
	return is_ours(context) ? 0 : CALL_UNWINDER(_Unwind_GetTextRelBase, context);
}
