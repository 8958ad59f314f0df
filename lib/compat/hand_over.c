/* The cursor calls that we do not serve. The real libunwind does, on a cursor of its own at the same frame. */
#include "compat/cursor.h"
#include "compat/original.h"

int fuw_compat_init_original(struct compat_cursor *cursor, void *context, bool is_interrupted)
{
	fuw_compat_adopt_address_space();
	cursor->mark = 0;
	if (is_interrupted)
		return CALL_LIBUNWIND(UNW_LOCAL(init_local2), cursor, context, UNW_INIT_SIGNAL_FRAME);
	return CALL_LIBUNWIND(UNW_LOCAL(init_local), cursor, context);
}

static bool register_is(struct compat_cursor *cursor, int number, uint64_t expected)
{
	uint64_t value = 0;

	return UNW_LOCAL(get_reg)(cursor, number, &value) == 0 && value == expected;
}

/* False, with the cursor still ours, when there is no libunwind or it does not arrive at the same frame. */
static bool hand_over(struct compat_cursor *cursor)
{
	if (!cursor_is_ours(cursor))
		return true;

	const struct compat_cursor ours = *cursor;
	bool arrives = fuw_compat_init_original(cursor, ours.context, ours.starts_interrupted) == 0;

	for (size_t depth = frames_depth(&ours.frames); arrives && depth; depth--)
		arrives = UNW_LOCAL(step)(cursor) > 0;
	if (arrives && register_is(cursor, UNW_REG_IP, frames_pc(&ours.frames)) &&
	    register_is(cursor, host_machine()->sp, frames_sp(&ours.frames)))
		return true;
	*cursor = ours;
	return false;
}

int UNW_LOCAL(set_reg)(struct compat_cursor *cursor, int number, uint64_t value)
{
	return hand_over(cursor) ? CALL_LIBUNWIND(UNW_LOCAL(set_reg), cursor, number, value) : -UNW_EINVAL;
}

int UNW_LOCAL(resume)(struct compat_cursor *cursor)
{
	return hand_over(cursor) ? CALL_LIBUNWIND(UNW_LOCAL(resume), cursor) : -UNW_EINVAL;
}

int UNW_LOCAL(get_fpreg)(struct compat_cursor *cursor, int number, long double *value)
{
	return hand_over(cursor) ? CALL_LIBUNWIND(UNW_LOCAL(get_fpreg), cursor, number, value) : -UNW_EINVAL;
}

int UNW_LOCAL(set_fpreg)(struct compat_cursor *cursor, int number, long double value)
{
	return hand_over(cursor) ? CALL_LIBUNWIND(UNW_LOCAL(set_fpreg), cursor, number, value) : -UNW_EINVAL;
}

int UNW_LOCAL(get_save_loc)(struct compat_cursor *cursor, int number, struct unw_save_loc *place)
{
	return hand_over(cursor) ? CALL_LIBUNWIND(UNW_LOCAL(get_save_loc), cursor, number, place) : -UNW_EINVAL;
}

int UNW_LOCAL(reg_states_iterate)(struct compat_cursor *cursor, unw_reg_states_callback *visit, void *token)
{
	return hand_over(cursor) ? CALL_LIBUNWIND(UNW_LOCAL(reg_states_iterate), cursor, visit, token) : -UNW_EINVAL;
}

int UNW_LOCAL(apply_reg_state)(struct compat_cursor *cursor, void *states)
{
	return hand_over(cursor) ? CALL_LIBUNWIND(UNW_LOCAL(apply_reg_state), cursor, states) : -UNW_EINVAL;
}

int UNW_LOCAL(get_elf_filename)(struct compat_cursor *cursor, char *name, size_t size, uint64_t *offset)
{
	return hand_over(cursor) ? CALL_LIBUNWIND(UNW_LOCAL(get_elf_filename), cursor, name, size, offset)
				 : -UNW_EINVAL;
}

int UNW_LOCAL(is_plt_entry)(struct compat_cursor *cursor)
{
	/* The result is a truth value, so an error would read as yes. */
	return hand_over(cursor) && CALL_LIBUNWIND(UNW_LOCAL(is_plt_entry), cursor) > 0;
}
