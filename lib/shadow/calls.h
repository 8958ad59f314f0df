/* The kinds of call that the unwinder has proved: these two functions, this call site, this far apart on the stack. */
#ifndef FUW_SHADOW_CALLS_H
#define FUW_SHADOW_CALLS_H

#include "shadow/shadow.h"

#pragma GCC visibility push(hidden)

/*
 * With alloca, the distance to a callee does not tell a frame from a stale one of the same function. The frame pointer
 * does, so a call says where the callee has it: in the register, in its frame record, or so many words into its frame.
 */
enum fp_place { FP_UNUSED, FP_IN_REGISTER, FP_IN_RECORD, FP_IN_FIRST_WORD, FP_PLACES = 16 };

enum { CALL_BITS = 16 };

/* Each is a hash plus an enum fp_place, in one of two neighbouring slots. Losing one costs only a walk. */
extern _Atomic uint64_t fuw_shadow_calls[1 << CALL_BITS];

static inline uint64_t fold_product(uint64_t left, uint64_t right)
{
	const unsigned __int128 product = (unsigned __int128)left * right;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline bool has_frame_pointer(const struct record *record, uint64_t frame_end)
{
	return record->fp - record->sp < frame_end - record->sp;
}

/* A callee whose frame varies in size has a frame pointer, and it is the distance to that which says who called it. */
static inline uint64_t call_hash(const struct record *caller, const struct record *callee)
{
	const uint64_t functions =
		fold_product(caller->pc ^ UINT64_C(0x9e3779b97f4a7c15), callee->pc ^ UINT64_C(0xd1b54a32d192ed03));
	const uint64_t to_fp = has_frame_pointer(callee, caller->sp) ? caller->sp - callee->fp : 0;
	const uint64_t place = fold_product(callee->return_address ^ UINT64_C(0xaef17502108ef2d9),
					    ((caller->sp - callee->sp) + (to_fp << 40)) ^ UINT64_C(0xdb4f0b9175ae2165));

	return (functions + place) & ~(uint64_t)(FP_PLACES - 1);
}

static inline size_t call_slot(uint64_t hash)
{
	return hash / FP_PLACES % (1 << CALL_BITS);
}

bool fuw_shadow_has_fp(const struct record *caller, const struct record *callee, enum fp_place place);

/* The callee must be live. */
static inline bool call_is_proved(const struct record *caller, const struct record *callee)
{
	const uint64_t hash = call_hash(caller, callee);
	uint64_t known = atomic_load_explicit(&fuw_shadow_calls[call_slot(hash)], memory_order_relaxed);

	if ((known ^ hash) >= FP_PLACES)
		known = atomic_load_explicit(&fuw_shadow_calls[call_slot(hash) ^ 1], memory_order_relaxed);
	return known == hash ||
	       ((known ^ hash) < FP_PLACES && fuw_shadow_has_fp(caller, callee, (enum fp_place)(known ^ hash)));
}

/* caller_top is where the caller's frame ends. */
void fuw_shadow_add_call(const struct record *caller, uint64_t caller_top, const struct record *callee);

#pragma GCC visibility pop

#endif
