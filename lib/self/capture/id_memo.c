#include "self/capture/id_memo.h"

#include "self/capture/rule_cache.h"

struct checks {
	struct repeat *repeat;
	uint64_t stamp, base, top;
	uint64_t count;
};

static bool check_slot(struct checks *checks, uint64_t slot, uint64_t *value)
{
	const uint64_t offset = slot - checks->base;

	if (checks->count == REPEAT_CHECKS || offset % 8 || offset / 8 > 0xffff || slot + 8 > checks->top)
		return false;
	*value = load_word(slot) & host_pc_mask();
	memo_write(&checks->repeat->checks[checks->count++], *value << 16 | offset / 8, checks->stamp);
	return address_is_key(*value);
}

void fuw_note_repeat(struct id_memo *memo, const struct fuw_depot *depot, uint32_t id, const struct entry *entry,
		     uint64_t top, size_t max)
{
	struct repeat *const repeat = &memo->repeat;
	struct checks checks = {repeat, memo_new_stamp(memo), (uintptr_t)entry, top, 0};
	uint64_t sp = (uintptr_t)(entry + 1), pc_at = (uintptr_t)&entry->pc, fp_at = (uintptr_t)&entry->fp;
	uint32_t rest = id;
	struct rule rule = {0};
	size_t frames = 0;

	for (uint64_t pc, base; rule.kind != RULE_END && frames < max; frames++) {
		if (frames) {
			base = sp;
			if ((rule.kind != RULE_SP && rule.kind != RULE_FP) ||
			    rule.flags & ~(RULE_SAVES_FP | RULE_DERIVED) ||
			    (rule.kind == RULE_FP && !check_slot(&checks, fp_at, &base)))
				return;
			sp = base + (uint64_t)rule.cfa_offset;
			pc_at = sp + (uint64_t)rule_ra_offset(host_machine(), rule);
			fp_at = rule.flags & RULE_SAVES_FP ? sp + (uint64_t)rule.saved_offset : fp_at;
		}
		/* The id must be that of exactly these frames. */
		if (rest == DEPOT_ROOT || !check_slot(&checks, pc_at, &pc) || pc != depot->nodes[rest].pc)
			return;
		rest = depot_caller(depot, rest);
		rule = word_rule(rule_cache_get(return_rules, pc));
		if (rule.kind == RULE_NONE)
			return;
	}
	if (rest != DEPOT_ROOT)
		return;
	memo_write(&repeat->entry, checks.base, checks.stamp);
	memo_write(&repeat->id, id, checks.stamp);
	memo_write(&repeat->least_max, frames, checks.stamp);
	memo_write(&repeat->greatest_max, rule.kind == RULE_END ? 0 : frames, checks.stamp);
	memo_write(&repeat->check_count, checks.count, checks.stamp);
	memo_publish(&repeat->depot, depot, checks.stamp);
}
