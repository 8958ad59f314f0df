/* This process, as a space for the walker. Signal-safe. */
#ifndef FUW_SELF_SPACE_SPACE_H
#define FUW_SELF_SPACE_SPACE_H

#include "core/walk/walk.h"
#include "self/space/protection_keys.h"
#include "self/space/ranges.h"
#include "self/space/thread.h"
#include "self/space/unloadable.h"

enum { PROBED_PAGES = 4 };

/* What one capture has learnt. None of it holds any longer than that. */
struct local_walk {
	struct walk walk;
	struct self self;
	struct span thread_stack;
	struct prober prober;
	uint32_t probed_count;
	uint64_t probed[PROBED_PAGES];
	uint64_t key;	 /* under which the rule of the code found last can be cached, or 0 */
	cache_word word; /* of the rule found last, if that is cached */
	bool is_stuck;	 /* the fast path has just stopped at the current frame */
	struct unloadables unloadables;
};

/* The members of a struct space for a struct local_walk. The second rule_for uses no cache. */
bool fuw_local_read_word(struct walk *walk, uint64_t address, uint64_t *word, enum read_purpose purpose);
bool fuw_local_find_code(struct walk *walk, uint64_t address, struct code *code);
bool fuw_local_is_thread_stack(struct walk *walk, uint64_t address);
struct rule fuw_local_rule_for(struct walk *walk);
struct rule fuw_local_find_rule(struct walk *walk);
#define LOCAL_SPACE \
	.read_word = fuw_local_read_word, .find_code = fuw_local_find_code, .is_thread_stack = fuw_local_is_thread_stack

/* Looks up a frame's rule and caches it. Gives its word, or 0 if it cannot be cached. */
cache_word fuw_local_learn_rule(uint64_t pc, uint8_t frame_flags);

/* Sets all but the registers and the output. */
void fuw_local_begin(struct local_walk *local, const struct space *space);

/* fuw_walk(), whatever protection keys the caller lacks. */
ALWAYS_INLINE enum fuw_stop fuw_local_walk(struct local_walk *local)
{
	const uint32_t rights = allow_reading_all_keys();
	const enum fuw_stop stop = fuw_walk(&local->walk);

	restore_key_rights(rights);
	return stop;
}

/* Some registered code lies inside a module's own. Set by lib/setup. */
extern HIDDEN _Atomic bool fuw_code_overlays_modules;

/* Empty if there is none. The thread remembers it. */
struct span fuw_find_registered_stack(struct thread *thread, uint64_t address);

/* Asks only about the one that the thread was on last. */
ALWAYS_INLINE bool on_last_registered_stack(struct self self, uint64_t address, struct span *stack)
{
	const struct range *const last = atomic_load_explicit(&self.thread->fiber, memory_order_relaxed);
	struct range_view view;

	if (!last || !range_holds(last, address, &view))
		return false;
	*stack = (struct span){view.start, view.end};
	return true;
}

ALWAYS_INLINE bool on_registered_stack(struct self self, uint64_t address, struct span *stack)
{
	if (!on_last_registered_stack(self, address, stack))
		*stack = fuw_find_registered_stack(self.thread, address);
	return stack->high != 0;
}

#endif
