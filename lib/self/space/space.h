/* This process, as a space for the walker. Signal-safe. */
#ifndef FUW_SELF_SPACE_SPACE_H
#define FUW_SELF_SPACE_SPACE_H

#include "core/walk/walk.h"
#include "self/capture/run.h"
#include "self/space/ranges.h"

enum { PROBED_PAGES = 4 };

/* What one capture has learnt. None of it holds any longer than that. */
struct local_walk {
	struct walk walk;
	struct self self;
	struct span thread_stack;
	struct prober prober;
	uint32_t probed_count;
	uint64_t probed[PROBED_PAGES];
	uint64_t key;	      /* under which the rule of the code found last can be cached, or 0 */
	bool has_run;	      /* up to the current frame */
	cache_word last_word; /* at which that run stopped */
	struct unloadables unloadables;
};

extern HIDDEN const struct space fuw_local_space;

/* Sets all but the registers and the output. Without run_ahead, each frame takes the walker's own steps. */
void fuw_local_begin(struct local_walk *local, bool runs_ahead);

/* Moves the walk to where a run that began at its frame has ended. */
void fuw_local_catch_up(struct local_walk *local, const struct run *run);

/* Some registered code lies inside a module's own. Set by lib/setup. */
extern HIDDEN _Atomic bool fuw_code_overlays_modules;

/* Empty if there is none. The thread remembers it. */
struct span fuw_find_registered_stack(struct thread *thread, uint64_t address);

ALWAYS_INLINE bool on_registered_stack(struct self self, uint64_t address, struct span *stack)
{
	const struct range *const last = atomic_load_explicit(&self.thread->fiber, memory_order_relaxed);
	struct range_view view;

	if (last && range_holds(last, address, &view))
		*stack = (struct span){view.start, view.end};
	else
		*stack = fuw_find_registered_stack(self.thread, address);
	return stack->high != 0;
}

#endif
