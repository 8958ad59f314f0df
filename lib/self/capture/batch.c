#include "self/capture/batch.h"

#include "core/arch/context.h"
#include "self/capture/rule_cache.h"
#include "self/space/space.h"

#include <string.h>

void fuw_private_point_at_context(struct walk_point *point, const void *ucontext)
{
	const struct context_layout *const layout = context_layout_for(host_machine());
	const uint64_t context = (uintptr_t)ucontext;

	for (uint32_t i = 0; i < HOST_REGISTER_COUNT; i++)
		point->value[i] = load_word(context + 8 * (uint64_t)layout->registers[i]);
	point->pc = load_word(context + 8 * (uint64_t)layout->pc) & host_pc_mask();
	point->lowest_descent = UINT64_MAX;
	point->known = UINT32_MAX >> (REGISTER_COUNT - HOST_REGISTER_COUNT);
	point->flags = FUW_FRAME_INTERRUPTED;
	point->fetch_failed = load_word(context + 8 * (uint64_t)layout->fault_address) == point->pc;
	point->sp_is_too_low = false;
}

void fuw_private_point_at_entry(struct walk_point *point, const struct entry *entry)
{
	struct registers registers;

	entry_registers(entry, &registers);
	memcpy(point->value, registers.value, sizeof point->value);
	point->pc = registers.pc & host_pc_mask();
	point->lowest_descent = UINT64_MAX;
	point->known = registers.known;
	point->flags = 0;
	point->fetch_failed = point->sp_is_too_low = false;
}

static void enter_point(struct walk *walk, const struct walk_point *point)
{
	memcpy(walk->registers.value, point->value, sizeof point->value);
	walk->registers.pc = point->pc;
	walk->registers.known = point->known;
	walk->lowest_descent = point->lowest_descent;
	walk->frame_flags = point->flags;
	walk->fetch_failed = point->flags & FUW_FRAME_INTERRUPTED && point->fetch_failed;
	walk->sp_is_too_low = point->sp_is_too_low;
}

static void leave_point(const struct walk *walk, struct walk_point *point)
{
	memcpy(point->value, walk->registers.value, sizeof point->value);
	point->pc = walk->registers.pc;
	point->known = walk->registers.known & UINT32_MAX >> (REGISTER_COUNT - HOST_REGISTER_COUNT);
	point->lowest_descent = walk->lowest_descent;
	point->flags = walk->frame_flags;
	point->fetch_failed = walk->fetch_failed;
	point->sp_is_too_low = walk->sp_is_too_low;
}

/* For a frame that a run has passed: one in an unloadable module, with a rule that is no mere size, or evicted since.
 */
static NEVER_INLINE struct rule rule_of_passed_frame(struct walk *walk, uint64_t pc)
{
	const uint64_t current = walk->registers.pc;

	walk->registers.pc = pc;

	const struct rule rule = walk->space->rule_for(walk);

	walk->registers.pc = current;
	return rule;
}

struct space_with_sps {
	struct space space;
	bool (*run_ahead)(struct walk *walk);
};

/* A run stores only addresses. With those known, the frames' sizes are looked up side by side, not in a chain. */
static bool run_ahead_with_sps(struct walk *walk)
{
	const struct machine *const machine = host_machine();
	const size_t first = walk->count;
	uint64_t sp = walk->registers.value[machine->sp], fp = walk->registers.value[machine->fp], fp_at = 0;
	const bool is_complete = ((const struct space_with_sps *)walk->space)->run_ahead(walk);
	const size_t end = walk->count;
	void *const *const pcs = walk->pcs;
	uintptr_t *const sps = walk->sps;

	for (size_t i = first; i < end; i++) {
		const cache_word word = rule_cache_get(return_rules, (uintptr_t)pcs[i]);

		sps[i] = sp;
		if (LIKELY(word_has_size(word))) {
			sp -= (uint64_t)word_drop(word);
			fp_at = choose(word_slot(word), sp + (uint64_t)slot_offset(word_slot(word)), fp_at);
			continue;
		}
		if (i + 1 == end)
			break;

		const struct rule rule = word_is(word, WORD_FRAME_RECORD)
						 ? frame_record_rule
						 : rule_of_passed_frame(walk, (uintptr_t)pcs[i]);

		if (rule.kind == RULE_FP && fp_at && !walk_read(walk, fp_at, &fp))
			fp = 0;
		sp = (rule.kind == RULE_FP ? fp : sp) + (uint64_t)rule.cfa_offset;
		if (rule.flags & RULE_SAVES_FP)
			fp_at = sp + (uint64_t)rule.saved_offset;
	}
	return is_complete;
}

void fuw_private_walk_batch(struct batch *batch, const struct walk_point *first, struct walk_point *next)
{
	struct local_walk local;
	struct walk *const walk = &local.walk;
	struct space_with_sps with_sps;

	fuw_local_begin(&local, !batch->all_registers);
	if (batch->sps && walk->space->run_ahead) {
		with_sps = (struct space_with_sps){*walk->space, walk->space->run_ahead};
		with_sps.space.run_ahead = run_ahead_with_sps;
		walk->space = &with_sps.space;
	}
	/* A run passes only ordinary frames, and leaves their flags alone. */
	if (batch->flags)
		memset(batch->flags, 0, batch->max);
	walk->pcs = batch->pcs;
	walk->sps = batch->sps;
	walk->flags = batch->flags;
	walk->max = batch->max;
	walk->skip = batch->skip;
	walk->all_registers = batch->all_registers;
	enter_point(walk, first);
	batch->stop = fuw_walk(walk);
	batch->count = walk->count;
	batch->wants_all_registers = walk->wants_all_registers;
	if (batch->stop == FUW_STOP_FULL)
		leave_point(walk, next);
}
