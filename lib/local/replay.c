/* A replay that is stuck: on through plugins, then over to a run. */
#include "local/replay.h"

static enum replay_end replay_plugins(struct replay *shared, struct self self, struct plugins *plugins)
{
	struct replay replay = *shared;
	enum replay_end end = REPLAY_FULL;
	_Atomic uint16_t *head = NULL;
	struct plugin plugin = {0};

	while (replay.index) {
		const cache_word word = atomic_load_explicit(&replay.row[replay.index], memory_order_relaxed);
		const uint64_t pc = replay_pc(&replay);
		const int64_t first = replay.index;

		if (word_fits(word, pc, &plugin, plugins)) {
			if (word_key(word) == pc)
				replay_follow(&replay, NULL);
			else
				replay_follow(&replay, &plugin);
			if (replay.index != first)
				continue;
			end = word_is(word, WORD_END) ? replay_complete(&replay, pc) : REPLAY_STUCK;
			break;
		}
		if (replay.index == replay.row_start) {
			end = REPLAY_STUCK;
			break;
		}
		if (head)
			trace_note_wrong_guess(self, head);
		head = replay_join(&replay, trace_cache_to_read(self), pc);
	}
	*shared = replay;
	return end;
}

/* Looks back along the row for the frame that saved the frame pointer last. The row may have changed meanwhile. */
static bool find_saved_fp(const struct replay *replay, int64_t origin, struct run *run)
{
	uint64_t depth = replay->depth;

	for (int64_t index = replay->index; index-- > replay->row_start;) {
		const cache_word word = atomic_load_explicit(&replay->row[index], memory_order_relaxed);

		if (word_key(word) != (uintptr_t)replay->end[index] || !word_has_size(word))
			return false;
		if (word_slot(word)) {
			run_set_fp(run, replay->top + depth + (uint64_t)slot_offset(word_slot(word)));
			return true;
		}
		depth += (uint64_t)word_drop(word);
	}
	return replay->row_start == origin;
}

bool fuw_replay_on(struct replay *replay, const struct entry *entry, size_t max, bool needs_frame, struct run *run)
{
	const struct self self = thread_self();
	enum replay_end end = REPLAY_STUCK;
	struct plugins plugins;

	plugins.count = 0;
	*run = run_begin(entry->pc, (uintptr_t)(entry + 1), &entry->fp, replay->top, replay->end - max, max);
	if (word_key(atomic_load_explicit(&replay->row[replay->index], memory_order_relaxed)) & HOST_SPARE_ADDRESS_BIT)
		end = replay_plugins(replay, self, &plugins);
	if (end == REPLAY_COMPLETE || (!replay->index && !needs_frame)) {
		run->index = replay->index;
		return end == REPLAY_COMPLETE;
	}
	/* Without the frame pointer, the run starts over. */
	if (find_saved_fp(replay, run->index, run)) {
		run->pc = replay_pc(replay);
		run->depth = replay->depth;
		run->index = replay->index;
		run->row = replay->row + replay->index;
	} else {
		COUNT_MANY(COUNT_TRACE_FRAMES, run->index - replay->index);
		COUNT(COUNT_STARTED_OVER);
	}
	return fuw_run(run, self, &plugins);
}
