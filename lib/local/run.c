#include "local/run.h"

bool fuw_run(struct run *run, struct self self, struct plugins *plugins)
{
	(void)self, (void)plugins;
	for (; run->room; run->room--) {
		const cache_word word = rule_cache_get(&fuw_return_rules, run->pc);
		const uint64_t cfa = run->sp - (uint64_t)word_drop(word);

		if (word_is(word, WORD_END)) {
			*run->next++ = (void *)run->pc;
			return true;
		}
		if (!word_has_size(word) || cfa > run->top)
			return false;
		*run->next++ = (void *)run->pc;
		run->pc = load_word(cfa + (uint64_t)word_ra_offset(word)) & host_pc_mask();
		if (word_slot(word))
			run->fp = load_word(cfa + (uint64_t)slot_offset(word_slot(word)));
		run->sp = cfa;
	}
	return false;
}
