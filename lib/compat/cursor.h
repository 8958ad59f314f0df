/* What we keep in an unw_cursor_t. One without our mark is the real libunwind's, and its calls go there. */
#ifndef FUW_COMPAT_CURSOR_H
#define FUW_COMPAT_CURSOR_H

#include "compat/abi.h"
#include "compat/frames.h"

/* No address. libunwind starts its own cursors with a pointer. */
static const uint64_t cursor_mark = UINT64_C(0xf0fa57c0125012ed);

struct compat_cursor {
	uint64_t mark;
	void *context;
	bool starts_interrupted;
	struct frames frames;
};
_Static_assert(sizeof(struct compat_cursor) <= UNW_CURSOR_WORDS * sizeof(uint64_t), "the caller gives no more room");

static inline bool cursor_is_ours(const struct compat_cursor *cursor)
{
	return LIKELY(cursor->mark == cursor_mark);
}

/* Has the real libunwind initialize the cursor. */
int fuw_compat_init_original(struct compat_cursor *cursor, void *context, bool is_interrupted);

/* Makes unw_local_addr_space the real libunwind's, which reads it through our symbol. */
void fuw_compat_adopt_address_space(void);

#endif
