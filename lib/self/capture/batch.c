#include "self/capture/batch.h"

#include "core/arch/context.h"
#include "self/capture/hand_over.h"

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

static const struct space handing_back = {LOCAL_SPACE, .rule_for = fuw_local_rule_for, .run_ahead = fuw_hand_back};

void fuw_private_walk_batch(struct batch *batch, const struct walk_point *first, struct walk_point *next)
{
	struct local_walk local;
	struct walk *const walk = &local.walk;

	fuw_local_begin(&local, &handing_back);
	walk->pcs = batch->pcs;
	walk->sps = batch->sps;
	walk->flags = batch->flags;
	walk->max = batch->max;
	walk->skip = batch->skip;
	walk->all_registers = batch->all_registers;
	enter_point(walk, first);
	batch->stop = fuw_local_walk(&local);
	batch->count = walk->count;
	batch->wants_all_registers = walk->wants_all_registers;
	if (batch->stop == FUW_STOP_FULL)
		leave_point(walk, next);
}
