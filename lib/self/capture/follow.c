#include "self/capture/follow.h"

ALWAYS_INLINE bool follow_modules(struct follower *shared, struct unloadables *unloadables, cache_word *rare,
				  bool has_sps)
{
	struct follower follower = *shared;
	bool is_complete = false;

	while (!is_complete && follower.index) {
		const int64_t first = follower.index;
		const cache_word word = PEEK(follower.words[first]);
		const struct unloadable *const in = word_key(word) == follower.pc && address_is_key(follower.pc)
							    ? &permanent_keys
							    : unloadable_for_word(unloadables, word, follower.pc);

		if (!in)
			break;
		is_complete = follow(&follower, (struct follow_style){has_sps, true, *in}, unloadables);
		if (follower.index == first) {
			*rare = word_has_rule(word) ? word : 0;
			break;
		}
	}
	shared->index = follower.index;
	shared->pc = follower.pc;
	shared->depth = follower.depth;
	return is_complete;
}

bool fuw_follow_modules(struct follower *follower, struct unloadables *unloadables, cache_word *rare)
{
	return follow_modules(follower, unloadables, rare, false);
}

bool fuw_follow_modules_with_sps(struct follower *follower, struct unloadables *unloadables, cache_word *rare)
{
	return follow_modules(follower, unloadables, rare, true);
}

bool fuw_follow_into_unloadables(struct follower *follower)
{
	struct unloadables unloadables;
	cache_word rare;

	unloadables.count = 0;
	return (follower->sps ? fuw_follow_modules_with_sps : fuw_follow_modules)(follower, &unloadables, &rare);
}
