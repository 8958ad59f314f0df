#include "sources/convert/stacks.h"

#include "core/arch/host.h"
#include "target/frames.h"

#include <stdlib.h>

/* Held samples are tried this often, since the joints that are known do not last. */
enum { JOINING_INTERVAL = 16 };

void stack_maker_init(struct stack_maker *maker, struct recording *recording, size_t depth, bool reads_memory)
{
	maker->recording = recording;
	maker->reads_memory = reads_memory;
	maker->joints = joints_create(depth);
	deep_trace_init(&maker->walk, depth);
}

void stack_maker_free(struct stack_maker *maker)
{
	for (size_t i = 0; i < HELD_SAMPLES; i++) {
		free(maker->held[i].frames);
		free(maker->held[i].keys);
	}
	joints_destroy(maker->joints);
	kernel_names_free(&maker->kernel);
}

/* A chain does not say why it ends. It is complete if the unwind data call its last frame a first frame. */
static bool is_first_frame(struct target *target, uint64_t pc, bool is_return_address)
{
	enum { ANY_SP = 1 << 20 };
	struct fuw_snapshot alone = {.size = sizeof alone, .pc = pc, .pc_is_return_address = is_return_address};
	void *pcs[2];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = sizeof pcs / sizeof *pcs};

	alone.registers[host_machine()->sp] = ANY_SP;
	alone.known = 1U << host_machine()->sp;
	target_walk(target, &alone, &trace);
	return trace.stop == FUW_STOP_COMPLETE && trace.count == 1;
}

static void take_chain(struct fuw_trace *trace, struct target *target, struct address_chain chain)
{
	trace->count = chain.count < trace->max ? chain.count : trace->max;
	for (size_t i = 0; i < trace->count; i++) {
		trace->pcs[i] = (void *)(uintptr_t)chain_address(chain, i);
		trace->flags[i] = i ? 0 : FUW_FRAME_INTERRUPTED;
	}
	if (trace->count < chain.count)
		trace->stop = FUW_STOP_FULL;
	else if (is_first_frame(target, chain_address(chain, chain.count - 1), chain.count > 1))
		trace->stop = FUW_STOP_COMPLETE;
	else
		trace->stop = FUW_STOP_NO_RULE;
}

enum fuw_stop stack_maker_walk(struct stack_maker *maker, struct target *target, const struct event_stack *stack)
{
	struct fuw_trace *trace = &maker->walk.trace;

	trace->count = 0;
	trace->stop = FUW_STOP_UNREADABLE;
	if (!target)
		return trace->stop;
	if (stack->form == STACK_CHAIN && stack->chain.count)
		take_chain(trace, target, stack->chain);
	/* During exec, the kernel still has the registers of the program that is gone. */
	if (stack->form == STACK_COPY && (!stack->in_kernel || target_mapping_at(target, stack->copy.pc)))
		walk_with_all_rules(target, &stack->copy, trace);
	return trace->stop;
}

static size_t kernel_frame_count(struct stack_maker *maker, const struct event_stack *stack)
{
	return stack->kernel.count && kernel_has_names(&maker->kernel, maker->recording) ? stack->kernel.count
											 : stack->in_kernel;
}

static uint32_t kernel_frame_at(struct stack_maker *maker, const struct event_stack *stack, size_t at)
{
	const bool is_named = stack->kernel.count && maker->kernel.symbols.count;

	return kernel_frame(&maker->kernel, maker->recording, is_named ? chain_address(stack->kernel, at) - !!at : 0);
}

static size_t recorded_depth(const struct recording *recording, uint32_t stack)
{
	size_t depth = 0;

	for (; stack; stack = recording->stacks.at[stack].caller)
		depth++;
	return depth;
}

/* The kernel's frames do not count against --depth. Only a stack at the recording's own limit loses some. */
static void add_kernel_frames(struct stack_maker *maker, const struct event_stack *stack, size_t user_depth,
			      struct sample_event *sample)
{
	size_t room = RECORDING_MAX_DEPTH - user_depth;

	for (size_t i = kernel_frame_count(maker, stack); i-- && room--;)
		sample->stack = recording_stack(maker->recording, sample->stack, kernel_frame_at(maker, stack, i));
}

static bool is_cut(const struct stack_maker *maker, const struct event_stack *stack)
{
	return stack->form == STACK_COPY && stack->copy.stack_size && maker->walk.trace.count &&
	       maker->walk.trace.stop == FUW_STOP_UNREADABLE;
}

/* The walk, or a longer one from the process's memory. */
static const struct fuw_trace *longest_trace(struct stack_maker *maker, struct target *target,
					     const struct event_stack *stack)
{
	const struct fuw_trace *whole = NULL;

	if (is_cut(maker, stack)) {
		maker->cut_count++;
		if (maker->reads_memory)
			whole = join_from_memory(maker->joints, target, &stack->copy, &maker->walk.trace);
	}
	return whole ? whole : &maker->walk.trace;
}

/* Gives the depth of the stack that it has set. */
static size_t describe_trace(struct stack_maker *maker, struct target *target, const struct event_stack *stack,
			     const struct fuw_trace *trace, struct sample_event *sample)
{
	sample->stack = trace->count ? target_stack(target, trace, 0) : 0;
	sample->stop = trace->count ? trace->stop : FUW_STOP_UNREADABLE;
	if (!trace->count)
		sample->flags |= ENTRY_NO_STACK;
	if (sample->stop != FUW_STOP_COMPLETE || stack->form != STACK_COPY)
		return trace->count;
	if (trace != &maker->walk.trace)
		sample->flags |= ENTRY_JOINED;
	if (maker->cut_count) {
		joint_keys(trace, sample->thread, maker->keys);
		joints_remember(maker->joints, maker->recording, maker->keys, trace->count, sample->stack,
				trace->count);
	}
	return trace->count;
}

static struct held_sample hold(struct stack_maker *maker, struct target *target, const struct event_stack *stack,
			       struct sample_event sample)
{
	const struct fuw_trace *cut = &maker->walk.trace;
	const size_t room = RECORDING_MAX_DEPTH - cut->count, in_kernel = kernel_frame_count(maker, stack);
	struct held_sample held = {.sample = sample,
				   .frames = allocate(in_kernel + cut->count, sizeof *held.frames),
				   .keys = allocate(cut->count, sizeof *held.keys),
				   .large_frame_key = large_frame_key(cut, sample.thread),
				   .user_count = cut->count};

	for (size_t i = in_kernel > room ? in_kernel - room : 0; i < in_kernel; i++)
		held.frames[held.kernel_count++] = kernel_frame_at(maker, stack, i);
	for (size_t i = 0; i < cut->count; i++)
		held.frames[held.kernel_count + i] = target_frame(target, address_inside(cut->pcs[i], cut->flags[i]));
	joint_keys(cut, sample.thread, held.keys);
	return held;
}

/* Gives the stack up to the held sample's joint, or 0. `depth` becomes that of the program's whole stack. */
static uint32_t outer_part(const struct stack_maker *maker, const struct held_sample *held, size_t *depth)
{
	uint32_t outer = joints_recall(maker->joints, held->large_frame_key, depth);

	if (!outer)
		outer = joints_recall(maker->joints, held->keys[held->user_count - 1], depth);
	*depth += held->user_count - 1;
	return *depth <= maker->walk.trace.max && *depth + held->kernel_count <= RECORDING_MAX_DEPTH ? outer : 0;
}

static uint32_t extend(struct recording *recording, uint32_t stack, const uint32_t *frames, size_t count)
{
	while (count--)
		stack = recording_stack(recording, stack, frames[count]);
	return stack;
}

/* Makes the stack, from the thread's other samples if they allow it, and frees the place. */
static struct sample_event release(struct stack_maker *maker, struct held_sample *held)
{
	struct sample_event sample = held->sample;
	size_t depth;
	const uint32_t outer = outer_part(maker, held, &depth);

	sample.stack = extend(maker->recording, outer, held->frames + held->kernel_count, held->user_count - !!outer);
	sample.stop = outer ? FUW_STOP_COMPLETE : FUW_STOP_UNREADABLE;
	if (outer) {
		sample.flags |= ENTRY_JOINED;
		joints_remember(maker->joints, maker->recording, held->keys, held->user_count, sample.stack, depth);
	}
	sample.stack = extend(maker->recording, sample.stack, held->frames, held->kernel_count);
	free(held->frames);
	free(held->keys);
	*held = (struct held_sample){0};
	return sample;
}

/* False for a stack that only other samples can complete. */
static bool describe_at_once(struct stack_maker *maker, struct target *target, const struct event_stack *stack,
			     struct sample_event *sample)
{
	if (stack->form == STACK_RECORDED) {
		sample->stack = stack->recorded;
		sample->stop = stack->recorded ? stack->stop : FUW_STOP_UNREADABLE;
		sample->flags |= stack->recorded ? 0 : ENTRY_NO_STACK;
		if (stack->in_kernel)
			add_kernel_frames(maker, stack, recorded_depth(maker->recording, sample->stack), sample);
		return true;
	}

	const struct fuw_trace *trace = longest_trace(maker, target, stack);

	if (trace == &maker->walk.trace && is_cut(maker, stack))
		return false;
	add_kernel_frames(maker, stack, describe_trace(maker, target, stack, trace, sample), sample);
	return true;
}

void stack_maker_describe(struct stack_maker *maker, struct target *target, const struct event_stack *stack,
			  struct sample_event *sample)
{
	if (describe_at_once(maker, target, stack, sample))
		return;

	struct held_sample held = hold(maker, target, stack, *sample);

	*sample = release(maker, &held);
}

static void record_held(struct stack_maker *maker, struct held_sample *held)
{
	if (!held->frames)
		return;

	const struct sample_event sample = release(maker, held);

	recording_add_sample(maker->recording, &sample);
}

/* A sample that is joined may hold the joint of a deeper one. */
static void record_joinable(struct stack_maker *maker)
{
	for (bool has_joined = true; has_joined;) {
		has_joined = false;
		for (struct held_sample *held = maker->held; held < maker->held + HELD_SAMPLES; held++) {
			size_t depth;

			if (held->frames && outer_part(maker, held, &depth)) {
				record_held(maker, held);
				has_joined = true;
			}
		}
	}
}

void stack_maker_record(struct stack_maker *maker, struct target *target, const struct event_stack *stack,
			struct sample_event sample)
{
	if (maker->held_count && ++maker->since_joining == JOINING_INTERVAL) {
		maker->since_joining = 0;
		record_joinable(maker);
	}
	if (describe_at_once(maker, target, stack, &sample)) {
		recording_add_sample(maker->recording, &sample);
		return;
	}

	struct held_sample *place = &maker->held[maker->held_count++ % HELD_SAMPLES];

	record_held(maker, place);
	*place = hold(maker, target, stack, sample);
}

void stack_maker_flush(struct stack_maker *maker)
{
	record_joinable(maker);
	for (size_t i = 0; i < HELD_SAMPLES; i++)
		record_held(maker, &maker->held[i]);
}
