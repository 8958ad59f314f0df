#include "compat/frames.h"

void fuw_compat_walk_context(struct batch *batch, const void *context, bool is_interrupted, struct walk_point *first,
			     struct walk_point *next)
{
	point_at_context(first, context);
	if (!is_interrupted) {
		first->flags = 0;
		walk_exactly(batch, first, next);
		if (batch->count)
			return;
		/* No call returns there: a signal's context without the flag, or AArch64's inline unw_getcontext(). */
		first->flags = FUW_FRAME_INTERRUPTED;
	}
	walk_exactly(batch, first, next);
}

static struct batch batch_into(struct frames *frames)
{
	return (struct batch){.pcs = frames->pcs, .sps = frames->sps, .flags = frames->flags, .max = BATCH_FRAMES};
}

static void enter_batch(struct frames *frames, const struct batch *batch, size_t base)
{
	frames->at = 0;
	frames->count = (uint8_t)batch->count;
	frames->stop = (uint8_t)batch->stop;
	frames->base = base;
}

void fuw_frames_from_context(struct frames *frames, const void *context, bool is_interrupted)
{
	struct batch batch = batch_into(frames);

	fuw_compat_walk_context(&batch, context, is_interrupted, &frames->anchor, &frames->next);
	frames->anchor_depth = 0;
	enter_batch(frames, &batch, 0);
	if (!batch.count) {
		frames->pcs[0] = (void *)frames->anchor.pc;
		frames->sps[0] = frames->anchor.value[host_machine()->sp];
	}
}

bool fuw_frames_from_entry(struct frames *frames, const struct entry *entry)
{
	struct batch batch = batch_into(frames);

	point_at_entry(&frames->anchor, entry);
	walk_exactly(&batch, &frames->anchor, &frames->next);
	frames->anchor_depth = 0;
	enter_batch(frames, &batch, 0);
	return batch.count != 0;
}

/* Fails if the frames on the way have returned since, and so no longer lead to that pc. */
static bool move_anchor(struct frames *frames, size_t depth, uint64_t pc)
{
	if (depth != frames->anchor_depth) {
		struct batch batch = {.skip = depth - frames->anchor_depth, .all_registers = true};

		fuw_private_walk_batch(&batch, &frames->anchor, &frames->anchor);
		if (batch.stop != FUW_STOP_FULL)
			return false;
		frames->anchor_depth = depth;
	}
	return frames->anchor.pc == pc;
}

bool fuw_frames_next_batch(struct frames *frames)
{
	const size_t base = frames->base + frames->count;
	struct batch batch = batch_into(frames);

	fuw_private_walk_batch(&batch, &frames->next, &frames->next);
	if (batch.wants_all_registers && move_anchor(frames, base, frames->next.pc)) {
		batch.all_registers = true;
		fuw_private_walk_batch(&batch, &frames->anchor, &frames->next);
	}
	if (!batch.count) {
		frames->stop = batch.stop == FUW_STOP_FULL ? FUW_STOP_BAD_STACK : (uint8_t)batch.stop;
		return false;
	}
	enter_batch(frames, &batch, base);
	return true;
}

bool fuw_frames_register(struct frames *frames, int number, uint64_t *value)
{
	const struct machine *const machine = host_machine();
	const size_t depth = frames_depth(frames);
	const bool keeps_all = !depth || frames_have_flag(frames, FUW_FRAME_INTERRUPTED);

	if (number == machine->sp) {
		*value = frames_sp(frames);
		return true;
	}
	if (number < 0 || number >= HOST_REGISTER_COUNT || !(keeps_all || machine->callee_saved >> number & 1) ||
	    !move_anchor(frames, depth, frames_pc(frames)) || !(frames->anchor.known >> number & 1))
		return false;
	*value = frames->anchor.value[number];
	return true;
}
