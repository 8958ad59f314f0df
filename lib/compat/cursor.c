/* libunwind's cursor calls that we serve ourselves. */
#include "compat/cursor.h"

#include "compat/original.h"
#include "compat/procedure.h"
#include "compat/statistics.h"

static int init_cursor(struct compat_cursor *cursor, void *context, bool is_interrupted, const void *caller)
{
	/* libunwind throws exceptions through its own cursor calls, and reads those cursors' insides. */
	if (fuw_compat_is_in_libunwind((uintptr_t)caller))
		return fuw_compat_init_original(cursor, context, is_interrupted);
	cursor->mark = cursor_mark;
	cursor->context = context;
	cursor->starts_interrupted = is_interrupted;
	fuw_frames_from_context(&cursor->frames, context, is_interrupted);
	count_capture(CALL_UNW_INIT_LOCAL);
	return 0;
}

int UNW_LOCAL(init_local)(struct compat_cursor *cursor, void *context)
{
	return init_cursor(cursor, context, false, __builtin_return_address(0));
}

int UNW_LOCAL(init_local2)(struct compat_cursor *cursor, void *context, int flag)
{
	if (flag && flag != UNW_INIT_SIGNAL_FRAME)
		return -UNW_EINVAL;
	return init_cursor(cursor, context, flag, __builtin_return_address(0));
}

static NEVER_INLINE int step_slowly(struct compat_cursor *cursor)
{
	struct frames *const frames = &cursor->frames;

	if (!cursor_is_ours(cursor))
		return CALL_LIBUNWIND(UNW_LOCAL(step), cursor);
	if (frames_step(frames))
		return 1;
	if (frames->stop == FUW_STOP_NO_RULE || frames->stop == FUW_STOP_UNKNOWN_CODE)
		return -UNW_ENOINFO;
	if (frames->stop != FUW_STOP_COMPLETE)
		return -UNW_EBADFRAME;
	if (frames_pc(frames))
		count_stop(CALL_UNW_INIT_LOCAL, FUW_STOP_COMPLETE);
	frames_pass_end(frames);
	return 0;
}

int UNW_LOCAL(step)(struct compat_cursor *cursor)
{
	if (!cursor_is_ours(cursor) || UNLIKELY(cursor->frames.at + 1 >= cursor->frames.count))
		return step_slowly(cursor);
	cursor->frames.at++;
	return 1;
}

static NEVER_INLINE int get_register_slowly(struct compat_cursor *cursor, int number, uint64_t *value)
{
	if (!cursor_is_ours(cursor))
		return CALL_LIBUNWIND(UNW_LOCAL(get_reg), cursor, number, value);
	if (number == UNW_REG_PC)
		*value = frames_pc(&cursor->frames);
	else if (!fuw_frames_register(&cursor->frames, number == UNW_REG_CFA ? host_machine()->sp : number, value))
		return -UNW_EBADREG;
	return 0;
}

int UNW_LOCAL(get_reg)(struct compat_cursor *cursor, int number, uint64_t *value)
{
	if (cursor_is_ours(cursor) && number == UNW_REG_IP)
		*value = frames_pc(&cursor->frames);
	else if (cursor_is_ours(cursor) && number == host_machine()->sp)
		*value = frames_sp(&cursor->frames);
	else
		return get_register_slowly(cursor, number, value);
	return 0;
}

int UNW_LOCAL(is_signal_frame)(struct compat_cursor *cursor)
{
	if (!cursor_is_ours(cursor))
		return CALL_LIBUNWIND(UNW_LOCAL(is_signal_frame), cursor);
	if (unw_signal_frame_is_trampoline)
		return frames_have_flag(&cursor->frames, FUW_FRAME_SIGNAL);
	/* libunwind knows that only from the step before. */
	return frames_depth(&cursor->frames) && frames_have_flag(&cursor->frames, FUW_FRAME_INTERRUPTED);
}

int UNW_LOCAL(get_proc_info)(struct compat_cursor *cursor, struct unw_proc_info *info)
{
	if (!cursor_is_ours(cursor))
		return CALL_LIBUNWIND(UNW_LOCAL(get_proc_info), cursor, info);
	return fuw_compat_procedure_info(frames_lookup_address(&cursor->frames), info);
}

int UNW_LOCAL(get_proc_name)(struct compat_cursor *cursor, char *name, size_t size, uint64_t *offset)
{
	if (!cursor_is_ours(cursor))
		return CALL_LIBUNWIND(UNW_LOCAL(get_proc_name), cursor, name, size, offset);
	return fuw_compat_procedure_name(frames_lookup_address(&cursor->frames), frames_pc(&cursor->frames), name, size,
					 offset);
}
