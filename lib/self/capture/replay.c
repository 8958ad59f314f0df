#include "self/capture/replay.h"

#include "self/capture/prefetch.h"

bool fuw_replay_hand_over(struct replay *replay, const struct entry *entry, size_t max, struct unloadables *unloadables,
			  struct run *run)
{
	*run = run_begin(entry->pc, (uintptr_t)(entry + 1), &entry->fp, replay->top, replay->end - max, max);
	if (replay->index)
		run->last_word = atomic_load_explicit(&replay->row[replay->index], memory_order_relaxed);
	/* Without the frame pointer, the run starts over. */
	if (replay_find_fp(replay, unloadables)) {
		run_set_fp(run, replay->fp_at);
		run->pc = replay_pc(replay);
		run->depth = replay->depth;
		run->index = replay->index;
		run->row = replay->index ? replay->row + replay->index : fuw_no_row;
		if (word_key(run->last_word) == run->pc && word_is(run->last_word, WORD_SIGNAL)) {
			const struct context_layout *const layout = context_layout_for(host_machine());

			if (-run->depth > 8 * ((uint64_t)layout->in_signal_frame + layout->pc + 1))
				prefetch_for_sample(run_sp(run) + 8 * (uint64_t)layout->in_signal_frame);
			return false;
		}
	} else {
		COUNT_MANY(COUNT_TRACE_FRAMES, run->index - replay->index);
	}
	return fuw_run(run, thread_self(), unloadables);
}
