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

/* For RULE_KEEPS_FP and RULE_UNKNOWN_CODE. */
enum fuw_stop fuw_step_by_frame_record(struct walk *walk, bool is_registered);

/* The 8 bytes of code from an address on. Those that cannot be read are 0. */
uint64_t fuw_read_code(struct walk *walk, const struct code *code, uint64_t address);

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
	walk->sp_is_too_low = false;
}

#endif
