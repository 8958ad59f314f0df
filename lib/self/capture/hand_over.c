#include "self/capture/hand_over.h"

#include "core/walk/request.h"
#include "core/walk/step.h"

void fuw_enter_origin(struct walk *walk)
{
	struct origin_walk *const whole = (struct origin_walk *)walk;
	const struct origin *const origin = whole->origin;

	walk->skip = whole->skip;
	if (origin->context) {
		fuw_walk_load_context(walk, (uintptr_t)origin->context);
	} else {
		entry_registers(origin->entry, &walk->registers);
		/* The call has just written there, so no probe is needed. */
		whole->local.probed[whole->local.probed_count++ % PROBED_PAGES] =
			page_of((uintptr_t)&origin->entry->pc);
	}
}

/* Moves the walk to where a capture that began at its frame has ended. */
ALWAYS_INLINE void catch_up(struct local_walk *local, const struct capture *capture)
{
	struct walk *const walk = &local->walk;
	const struct machine *const machine = host_machine();

	local->is_stuck = true;
	if (capture->frame.sp <= walk->registers.value[machine->sp])
		return;
	/* Later rules may need more of a signal's context: other registers, or the length of a vector. */
	if (capture->signal_sp) {
		walk->left_over = 0;
		walk->frame_flags = 0;
		walk->registers.value[machine->sp] = capture->signal_sp;
		fuw_step_over_signal(walk);
	}
	if (walk_is_interrupted(walk))
		walk->left_over = walk->registers.known;
	walk->frame_flags = 0;
	walk->fetch_failed = false;
	walk->registers.pc = capture->frame.pc;
	walk->registers.value[machine->sp] = capture->frame.sp;
	walk->registers.value[machine->fp] = load_word(capture->frame.fp_at);
	walk->registers.known = 1u << machine->sp | 1u << machine->fp;
}

bool fuw_hand_back(struct walk *walk)
{
	struct local_walk *const local = (struct local_walk *)walk;
	const struct machine *const machine = host_machine();
	const struct registers *const registers = &walk->registers;
	const uint64_t sp = registers->value[machine->sp];
	const size_t room = walk->max - walk->count;
	struct capture capture;

	if (local->is_stuck || !(registers->known >> machine->fp & 1) || !window_holds(&walk->window, sp, 1) || !room)
		return false;
	capture.request = (struct request){.pcs = walk->pcs + walk->count,
					   .sps = walk->sps ? walk->sps + walk->count : NULL,
					   .flags = walk->flags ? walk->flags + walk->count : NULL,
					   .max = room,
					   .is_short_of_stack = true};
	capture.frame = (struct fast_frame){registers->pc, sp, (uintptr_t)&registers->value[machine->fp]};
	capture.top = walk->window.start + walk->window.size;

	const enum fast_end end = fuw_fast_path_resume(&capture, NULL, &local->unloadables);

	walk->count += capture.count;
	catch_up(local, &capture);
	return end == FAST_COMPLETE;
}

static const struct space handing_back = {LOCAL_SPACE, .rule_for = fuw_local_rule_for, .run_ahead = fuw_hand_back,
					  .rewind = fuw_enter_origin};

void fuw_hand_over(const struct origin *origin, const struct capture *stuck, struct fuw_trace *trace)
{
	struct origin_walk whole;
	struct walk *const walk = &whole.local.walk;

	whole.origin = origin;
	whole.skip = trace->skip;
	fuw_local_begin(&whole.local, &handing_back);
	walk_take_request(walk, trace);
	fuw_enter_origin(walk);
	if (stuck) {
		walk->count = stuck->count;
		walk->skip = stuck->request.skip;
		catch_up(&whole.local, stuck);
	}
	trace->stop = fuw_local_walk(&whole.local);
	trace->count = walk->count;
}
