/* The ways from a frame to its caller. Each gives STEP_ON, or an enum fuw_stop. Only lib/core/walk includes this. */
#ifndef FUW_CORE_WALK_STEP_H
#define FUW_CORE_WALK_STEP_H

#include "core/arch/code.h"
#include "core/walk/walk.h"

#define STEP_ON FUW_STOP_FULL

/* The caller's frame, as far as a rule knows it. */
struct caller {
	uint64_t pc, sp, fp;
	bool has_fp;
};

/* Neither checks the result nor changes the current frame. */
enum fuw_stop fuw_step_by_rule(struct walk *walk, struct rule rule, struct caller *caller);

enum fuw_stop fuw_step_by_cfi(struct walk *walk);
enum fuw_stop fuw_step_over_signal(struct walk *walk);

enum fuw_stop fuw_step_to_preempted(struct walk *walk, struct rule rule);

/*
 * For RULE_KEEPS_FP, RULE_UNKNOWN_CODE and RULE_NONE. Sets *is_certain when the frame's pc is no code at all, so that
 * the caller is where the call left it.
 */
enum fuw_stop fuw_step_by_frame_record(struct walk *walk, struct rule rule, bool *is_certain);

/* For a switch: to its caller on the old stack, or to the frame that waits on the new one. */
enum fuw_stop fuw_step_across_switch(struct walk *walk, struct rule rule);
enum fuw_stop fuw_step_past_switch(struct walk *walk, struct rule rule);

/* Whether a call ends at the address. */
bool fuw_follows_call(struct walk *walk, uint64_t address);

/* For the address that ended a walk: whether it is only a zero, or the start of a function like any other. */
bool fuw_may_be_plain_data(struct walk *walk, uint64_t address);

/* From the table, or else from the CFI. */
struct rule fuw_rule_in(const struct code *code, uint64_t address);

/* The 8 bytes of code from an address on. Those that cannot be read are 0. */
uint64_t fuw_read_code(struct walk *walk, const struct code *code, uint64_t address);

/* For code whose bytes gave only zeros: there is nothing to hold a frame against. */
static inline bool code_is_hidden(const struct code *code, uint64_t bytes)
{
	return !bytes && !code->text.data;
}

static inline enum fuw_stop stop_without_rule(struct rule rule)
{
	return rule.kind == RULE_UNKNOWN_CODE ? FUW_STOP_UNKNOWN_CODE : FUW_STOP_NO_RULE;
}

static inline bool walk_knows(const struct walk *walk, uint32_t number)
{
	return number < REGISTER_COUNT && walk->registers.known >> number & 1;
}

static inline uint64_t walk_sp(const struct walk *walk)
{
	return walk->registers.value[walk->machine->sp];
}

/*
 * For an address outside all known code, whose bytes may pass for a call. No code runs on the stack, and a word that
 * points close to itself is a pointer, whatever else it spells.
 */
static inline bool walk_is_data(struct walk *walk, uint64_t address, uint64_t before)
{
	const uint64_t near = UINT64_C(1) << 32;

	if (walk->space->is_thread_stack && walk->space->is_thread_stack(walk, address))
		return true;
	/* What calls the very next instruction is no caller, but a pointer below 4 GiB can spell that. */
	if (code_transfer(walk->machine, before) == TRANSFER_DIRECT_CALL &&
	    code_call_target(walk->machine, address, before) == address)
		return true;
	return address % 8 == 0 && before >= near && before - address + near < 2 * near;
}

/* Whether a return address can lie there, outside every module and registered range, between these words of code. */
static inline bool walk_returns_to_generated(struct walk *walk, const struct code *code, uint64_t address,
					     uint64_t before, uint64_t after)
{
	if (code->is_generated && code_is_hidden(code, before))
		return true;
	return (transfer_is_call(code_transfer(walk->machine, before)) ||
		code_resumes_from_frame(walk->machine, after)) &&
	       !walk_is_data(walk, address, before);
}

static inline bool walk_find_code(struct walk *walk, uint64_t address, struct code *code)
{
	*code = (struct code){0};
	return walk->space->find_code(walk, address, code);
}

static inline bool version_is_current(const _Atomic uint32_t *version, uint32_t seen)
{
	/* Keeps the reads of the CFI before this one. Pairs with the fence in fuw_ranges_remove(). */
	atomic_thread_fence(memory_order_acquire);
	return !version || atomic_load_explicit(version, memory_order_relaxed) == seen;
}

static inline void walk_enter_caller(struct walk *walk, const struct caller *caller, uint8_t flags)
{
	const struct machine *const machine = walk->machine;

	walk->registers.pc = caller->pc & walk->pc_mask;
	walk->registers.value[machine->sp] = caller->sp;
	walk->registers.value[machine->fp] = caller->fp;
	walk->registers.known = 1u << machine->sp | (uint32_t)caller->has_fp << machine->fp;
	walk->frame_flags = flags;
	walk->fetch_failed = walk->sp_is_too_low = false;
}

#endif
