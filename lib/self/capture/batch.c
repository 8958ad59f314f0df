#include "self/capture/batch.h"

#include "self/capture/hand_over.h"

#include <string.h>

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
