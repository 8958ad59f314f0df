/* This process, as a space for the walker. Signal-safe. */
#ifndef FUW_LOCAL_SPACE_H
#define FUW_LOCAL_SPACE_H

#include "local/ranges.h"
#include "local/run.h"
#include "walk/walk.h"

enum { PROBED_PAGES = 4 };

/* What one capture has learnt. None of it holds any longer than that. */
struct local_walk {
	struct walk walk;
	struct self self;
	struct span thread_stack;
	struct prober prober;
	uint32_t probed_count;
	uint64_t probed[PROBED_PAGES];
	uint64_t key; /* under which the rule of the code found last can be cached, or 0 */
	struct plugins plugins;
};

/* Sets all but the registers and the output. Without run_ahead, each frame takes the walker's own steps. */
void fuw_local_begin(struct local_walk *local, bool runs_ahead);

/* Moves the walk to where a run that began at its frame has ended. */
void fuw_local_catch_up(struct walk *walk, const struct run *run);

/* Some registered code lies inside a module's own. Set by lib/setup. */
extern HIDDEN _Atomic bool fuw_code_overlays_modules;

static inline bool on_last_fiber(struct self self, uint64_t address, struct range_view *view)
{
	const struct range *const fiber = atomic_load_explicit(&self.thread->fiber, memory_order_relaxed);

	return fiber && range_holds(fiber, address, view);
}

static inline bool on_registered_stack(struct self self, uint64_t address, struct range_view *view)
{
	if (on_last_fiber(self, address, view))
		return true;
	if (!fuw_ranges_find(&fuw_stack_ranges, address, view))
		return false;
	atomic_store_explicit(&self.thread->fiber, view->range, memory_order_relaxed);
	return true;
}

#endif
