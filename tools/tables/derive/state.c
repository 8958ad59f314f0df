#include "tables/derive/state.h"

#include <string.h>

/* RED_ZONE: the bytes below the stack pointer that a signal leaves alone. */
enum { RED_ZONE = 128, MAX_CASES = 4096 };

static const struct value unknown;

static bool is_on_stack(struct value value)
{
	return value.kind == VALUE_FRAME || value.kind == VALUE_ALIGNED;
}

static struct value numbered(enum value_kind kind, int64_t number)
{
	return number > -INT32_MAX && number < INT32_MAX ? (struct value){(int32_t)number, 0, (uint16_t)kind} : unknown;
}

static struct value plus(struct value value, int64_t addend)
{
	if (!is_on_stack(value) || addend < INT32_MIN || addend > INT32_MAX)
		return unknown;
	return numbered(value.kind, value.number + addend);
}

static struct value index_up_to(int64_t last)
{
	return last >= 0 && last < MAX_CASES ? (struct value){0, (uint16_t)(last + 1), VALUE_INDEX} : unknown;
}

static struct value read_gpr(const struct state *state, uint8_t gpr)
{
	return gpr < GPR_COUNT ? state->gpr[gpr] : unknown;
}

static bool holds_constant(const struct state *state, enum gpr gpr, int32_t number)
{
	return values_equal(state->gpr[gpr], numbered(VALUE_CONSTANT, number));
}

struct state state_on_entry(void)
{
	return (struct state){.gpr = {[RSP] = frame_value(-8), [RBP] = {.kind = VALUE_CALLER_FP}}};
}

int64_t state_height(const struct state *state)
{
	return state->gpr[RSP].kind == VALUE_FRAME ? -(int64_t)state->gpr[RSP].number : 0;
}

bool state_is_unwound(const struct state *state)
{
	return state->role == ROLE_CALLED && state_height(state) == 8 && state->gpr[RBP].kind == VALUE_CALLER_FP;
}

struct value state_address(const struct state *state, const struct memory_operand *memory)
{
	if (!memory->is_present || memory->index != NO_GPR)
		return unknown;
	if (memory->base == NO_GPR)
		return numbered(VALUE_CONSTANT, memory->displacement);
	return plus(read_gpr(state, memory->base), memory->displacement);
}

static struct value word_at(const struct state *state, struct value address)
{
	if (!is_on_stack(address))
		return unknown;
	if (values_equal(address, state->fp_slot))
		return (struct value){.kind = VALUE_CALLER_FP};
	return values_equal(address, state->anchor_slot) ? state->anchor_value : unknown;
}

static struct value table_entry(const struct state *state, const struct memory_operand *memory, enum value_kind kind)
{
	const struct value index = read_gpr(state, memory->index);
	const struct value base = memory->base == NO_GPR ? numbered(VALUE_CONSTANT, 0) : read_gpr(state, memory->base);

	if (index.kind != VALUE_INDEX || base.kind != VALUE_CONSTANT ||
	    memory->scale != (kind == VALUE_CASE_OFFSET ? 4 : 8))
		return unknown;

	struct value entry = numbered(kind, base.number + memory->displacement);

	entry.count = entry.kind ? index.count : 0;
	return entry;
}

struct value state_load(const struct state *state, const struct memory_operand *memory)
{
	if (memory->is_present && memory->index != NO_GPR)
		return table_entry(state, memory, VALUE_ABSOLUTE_CASE);
	return word_at(state, state_address(state, memory));
}

static bool overlaps_word(struct value address, int64_t size, struct value word)
{
	return address.kind == word.kind && address.number < (int64_t)word.number + 8 &&
	       word.number < address.number + size;
}

static bool lies_below_sp(const struct state *state, struct value slot, int64_t margin)
{
	return is_on_stack(slot) && slot.kind == state->gpr[RSP].kind && slot.number + margin < state->gpr[RSP].number;
}

static void forget_slots_below_sp(struct state *state, int64_t margin)
{
	if (lies_below_sp(state, state->fp_slot, margin))
		state->fp_slot = unknown;
	if (lies_below_sp(state, state->anchor_slot, margin))
		state->anchor_slot = state->anchor_value = unknown;
}

/* Stores through pointers that we cannot follow are taken to leave the saved words alone. */
static void store(struct state *state, struct value address, int64_t size, struct value word)
{
	if (!is_on_stack(address))
		return;
	if (overlaps_word(address, size, frame_value(-8))) { /* the return address */
		*state = (struct state){0};
		return;
	}
	if (overlaps_word(address, size, state->fp_slot))
		state->fp_slot = unknown;
	if (overlaps_word(address, size, state->anchor_slot))
		state->anchor_slot = state->anchor_value = unknown;
	if (word.kind == VALUE_CALLER_FP && (!state->fp_slot.kind || lies_below_sp(state, state->fp_slot, 0)))
		state->fp_slot = address;
	if (word.kind == VALUE_FRAME && address.kind == VALUE_ALIGNED && !state->anchor_slot.kind) {
		state->anchor_slot = address;
		state->anchor_value = word;
	}
}

static void pop(struct state *state, uint8_t dest)
{
	const struct value word = word_at(state, state->gpr[RSP]);

	state->gpr[RSP] = plus(state->gpr[RSP], 8);
	if (dest < GPR_COUNT)
		state->gpr[dest] = word;
}

static void forget_gprs(struct state *state, uint32_t mask)
{
	for (; mask; mask &= mask - 1)
		state->gpr[__builtin_ctz(mask)] = unknown;
}

/* What was relative to an earlier realignment means nothing after this one. */
static struct value realign(struct state *state)
{
	for (size_t i = 0; i < GPR_COUNT; i++)
		if (state->gpr[i].kind == VALUE_ALIGNED)
			state->gpr[i] = unknown;
	if (state->fp_slot.kind == VALUE_ALIGNED)
		state->fp_slot = unknown;
	state->anchor_slot = state->anchor_value = unknown;
	return numbered(VALUE_ALIGNED, 0);
}

static struct value sum(struct value a, struct value b)
{
	struct value entry = a.kind == VALUE_CASE_OFFSET ? a : b;
	const struct value table = a.kind == VALUE_CASE_OFFSET ? b : a;

	if (entry.kind != VALUE_CASE_OFFSET || table.kind != VALUE_CONSTANT || table.number != entry.number)
		return unknown;
	entry.kind = VALUE_RELATIVE_CASE;
	return entry;
}

/* For the operations that write dest and nothing else. */
static struct value result_of(struct state *state, const struct instruction *instruction)
{
	const struct value dest = state->gpr[instruction->dest], source = read_gpr(state, instruction->source);
	const int64_t immediate = instruction->immediate;

	switch (instruction->operation) {
	case OP_MOVE:
		return source;
	case OP_WIDEN:
		return source.kind == VALUE_INDEX ? source : unknown;
	case OP_SET:
		return numbered(VALUE_CONSTANT, immediate);
	case OP_SET_LOW_BYTE:
		return dest.kind == VALUE_CONSTANT
			       ? numbered(VALUE_CONSTANT, (dest.number & ~0xff) | (immediate & 0xff))
			       : unknown;
	case OP_ADDRESS:
		return state_address(state, &instruction->memory);
	case OP_LOAD:
		return state_load(state, &instruction->memory);
	case OP_LOAD_OFFSET:
		return table_entry(state, &instruction->memory, VALUE_CASE_OFFSET);
	case OP_ADD:
		return instruction->source == NO_GPR ? plus(dest, immediate) : sum(dest, source);
	default: /* OP_MASK */
		return instruction->dest == RSP && dest.kind == VALUE_FRAME && immediate < 0 ? realign(state) : unknown;
	}
}

static void make_system_call(struct state *state)
{
	/* Without a new stack in rsi, clone is fork. */
	if (holds_constant(state, RAX, SYSCALL_CLONE3) ||
	    (holds_constant(state, RAX, SYSCALL_CLONE) && !holds_constant(state, RSI, 0)))
		state->role = ROLE_CLONED;
	forget_gprs(state, 1U << RAX | 1U << RCX | 1U << R11);
}

static void operate(struct state *state, const struct instruction *instruction)
{
	const struct value source = read_gpr(state, instruction->source);

	switch (instruction->operation) {
	case OP_NOP:
	case OP_COMPARE:
		break;
	case OP_PUSH:
		state->gpr[RSP] = plus(state->gpr[RSP], -8);
		store(state, state->gpr[RSP], 8, source);
		break;
	case OP_POP:
		pop(state, instruction->dest);
		store(state, state_address(state, &instruction->memory), 8, unknown);
		break;
	case OP_LEAVE:
		state->gpr[RSP] = state->gpr[RBP];
		pop(state, RBP);
		break;
	case OP_STORE:
		store(state, state_address(state, &instruction->memory), 8, source);
		break;
	case OP_SYSCALL:
		make_system_call(state);
		break;
	case OP_OTHER:
		if (instruction->store_size)
			store(state, state_address(state, &instruction->memory), instruction->store_size, unknown);
		forget_gprs(state, instruction->writes);
		break;
	default:
		state->gpr[instruction->dest] = result_of(state, instruction);
		break;
	}
}

void state_step(struct state *state, const struct instruction *instruction)
{
	if (state->role == ROLE_OUTERMOST ||
	    (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_BRANCH && instruction->flow != FLOW_CALL))
		return;
	if (state->role == ROLE_CLONED && instruction->writes & 1U << RAX) {
		*state = (struct state){0};
	} else if (instruction->flow == FLOW_CALL) {
		forget_gprs(state, ~(machine_x86_64.callee_saved | 1U << RSP) & 0xffff);
		forget_slots_below_sp(state, 0);
	} else {
		operate(state, instruction);
		forget_slots_below_sp(state, RED_ZONE);
	}
}

void state_keep(struct state *state, const struct state *before, uint32_t mask)
{
	if (state->role != ROLE_CALLED || before->role != ROLE_CALLED)
		return;
	for (; mask; mask &= mask - 1)
		state->gpr[__builtin_ctz(mask)] = before->gpr[__builtin_ctz(mask)];
}

void state_branch(struct state *state, const struct instruction *comparison, enum condition condition, bool is_taken)
{
	if (comparison->operation != OP_COMPARE || state->role == ROLE_OUTERMOST)
		return;

	const uint8_t left = comparison->dest, right = comparison->source;
	const bool is_equal = condition == (is_taken ? IF_EQUAL : IF_UNEQUAL);

	if (right != NO_GPR) { /* the end of a loop that probes a large frame */
		if (is_equal && (left == RSP || right == RSP) && is_on_stack(state->gpr[left == RSP ? right : left]))
			state->gpr[RSP] = state->gpr[left == RSP ? right : left];
	} else if (state->role == ROLE_CLONED && left == RAX && !comparison->immediate) {
		if (is_equal)
			*state = (struct state){.role = ROLE_OUTERMOST};
		else if (condition == (is_taken ? IF_UNEQUAL : IF_EQUAL) ||
			 condition == (is_taken ? IF_NEGATIVE : IF_NOT_NEGATIVE))
			state->role = ROLE_CALLED;
	} else if (condition == (is_taken ? IF_NOT_ABOVE : IF_ABOVE) && !is_on_stack(state->gpr[left]) &&
		   state->gpr[left].kind != VALUE_CALLER_FP) {
		state->gpr[left] = index_up_to(comparison->immediate);
	}
}

static struct value common(struct value a, struct value b)
{
	return values_equal(a, b) ? a : unknown;
}

bool state_merge(struct state *state, const struct state *other)
{
	struct state merged = {0};

	if (state->role == other->role) {
		merged.role = state->role;
		for (size_t i = 0; i < GPR_COUNT; i++)
			merged.gpr[i] = common(state->gpr[i], other->gpr[i]);
		merged.fp_slot = common(state->fp_slot, other->fp_slot);
		if (values_equal(state->anchor_slot, other->anchor_slot) &&
		    values_equal(state->anchor_value, other->anchor_value)) {
			merged.anchor_slot = state->anchor_slot;
			merged.anchor_value = state->anchor_value;
		}
	}
	if (memcmp(state, &merged, sizeof merged) == 0)
		return false;
	*state = merged;
	return true;
}

static struct rule with_fp(const struct state *state, struct rule rule)
{
	const struct value slot = state->fp_slot;
	const bool is_in_place = state->gpr[RBP].kind == VALUE_CALLER_FP;

	if (slot.kind == VALUE_FRAME && slot.number == (int16_t)slot.number &&
	    !(is_in_place && (rule.kind != RULE_SP || lies_below_sp(state, slot, 0)))) {
		rule.saved_offset = (int16_t)slot.number;
		rule.flags |= RULE_SAVES_FP;
	} else if (!is_in_place) {
		rule.flags |= RULE_LOSES_FP;
	}
	return rule;
}

static struct rule rule_on(const struct state *state, uint8_t gpr)
{
	const uint8_t kind = gpr == RSP ? RULE_SP : gpr == RBP ? RULE_FP : (uint8_t)(RULE_REGISTER + gpr);

	return with_fp(state, (struct rule){-state->gpr[gpr].number, 0, kind, RULE_DERIVED});
}

/* For a realigned frame that keeps its old stack pointer in a slot: the cfa_offset of a RULE_SP_SLOT, or else 0. */
static int32_t slot_and_addend(const struct state *state)
{
	const int64_t slot = (int64_t)state->anchor_slot.number - state->gpr[RSP].number;
	const int64_t addend = -(int64_t)state->anchor_value.number;

	if (state->gpr[RSP].kind != VALUE_ALIGNED || state->anchor_slot.kind != VALUE_ALIGNED || slot < 0 ||
	    slot >= RULE_SLOT_LIMIT || addend <= 0 || addend >= RULE_ADDEND_LIMIT)
		return 0;
	return (int32_t)(slot * RULE_ADDEND_LIMIT + addend);
}

/* GCC's realigned frame: rbp points at the caller's, and the CFA is saved nearby. */
static bool is_realigned_frame(const struct state *state)
{
	return state->gpr[RBP].kind == VALUE_ALIGNED && values_equal(state->gpr[RBP], state->fp_slot) &&
	       values_equal(state->anchor_value, frame_value(0));
}

static struct rule realigned_rule(const struct state *state)
{
	return (struct rule){plus(state->anchor_slot, -(int64_t)state->gpr[RBP].number).number, 0, RULE_REALIGNED,
			     RULE_DERIVED | RULE_SAVES_FP};
}

struct rule state_rule(const struct state *state)
{
	if (state->role == ROLE_OUTERMOST)
		return (struct rule){.kind = RULE_END, .flags = RULE_DERIVED};
	if (state->role == ROLE_CLONED)
		return (struct rule){0};
	/* With a frame pointer, one row serves the whole body. */
	if (state->gpr[RBP].kind == VALUE_FRAME && values_equal(state->gpr[RBP], state->fp_slot))
		return rule_on(state, RBP);
	if (state->gpr[RSP].kind == VALUE_FRAME)
		return state_height(state) >= 8 ? rule_on(state, RSP) : (struct rule){0};
	if (is_realigned_frame(state))
		return realigned_rule(state);
	if (state->gpr[RBP].kind == VALUE_FRAME)
		return rule_on(state, RBP);
	if (slot_and_addend(state))
		return with_fp(state, (struct rule){slot_and_addend(state), 0, RULE_SP_SLOT, RULE_DERIVED});
	for (uint8_t gpr = GPR_COUNT; gpr--;)
		if (state->gpr[gpr].kind == VALUE_FRAME)
			return rule_on(state, gpr);
	return (struct rule){0};
}

void state_assume(struct state *state, struct rule rule)
{
	if (rule.kind == RULE_SP_SLOT) {
		state->anchor_slot = plus(state->gpr[RSP], rule_slot(rule));
		state->anchor_value = frame_value(-(int32_t)rule_addend(rule));
	} else if (rule.kind >= RULE_REGISTER && rule.kind < RULE_REGISTER + GPR_COUNT) {
		state->gpr[rule.kind - RULE_REGISTER] = frame_value(-rule.cfa_offset);
	}
}

bool state_obeys(const struct state *state, struct rule rule)
{
	if (state->role != ROLE_CALLED || rule.kind == RULE_END)
		return state->role == ROLE_OUTERMOST && rule.kind == RULE_END;
	if (rule.kind == RULE_REALIGNED)
		return is_realigned_frame(state) && realigned_rule(state).cfa_offset == rule.cfa_offset;

	const uint8_t gpr = rule.kind == RULE_SP   ? RSP
			    : rule.kind == RULE_FP ? RBP
						   : (uint8_t)(rule.kind - RULE_REGISTER);

	if (rule.kind == RULE_SP_SLOT ? slot_and_addend(state) != rule.cfa_offset
				      : !values_equal(read_gpr(state, gpr), frame_value(-rule.cfa_offset)))
		return false;
	if (rule.flags & RULE_SAVES_FP)
		return values_equal(state->fp_slot, frame_value(rule.saved_offset));
	return rule.flags & RULE_LOSES_FP || state->gpr[RBP].kind == VALUE_CALLER_FP;
}
