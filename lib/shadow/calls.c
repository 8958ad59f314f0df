#include "shadow/calls.h"

_Atomic uint64_t fuw_shadow_calls[1 << CALL_BITS];

__attribute__((no_sanitize_address)) bool fuw_shadow_has_fp(const struct record *caller, const struct record *callee,
							    enum fp_place place)
{
	if (place == FP_IN_REGISTER)
		return callee->fp == caller->fp;

	const uint64_t at =
		place == FP_IN_RECORD ? callee->fp : caller->sp - 8 * (place - FP_IN_FIRST_WORD + UINT64_C(1));

	return at - callee->sp < caller->sp - callee->sp && at % 8 == 0 && *(const uint64_t *)at == caller->fp;
}

/* FP_PLACES when the caller has a frame pointer that cannot be found. */
static enum fp_place find_fp(const struct record *caller, uint64_t caller_top, const struct record *callee)
{
	enum fp_place place = FP_IN_REGISTER;

	if (!has_frame_pointer(caller, caller_top))
		return FP_UNUSED;
	while (place < FP_PLACES && !fuw_shadow_has_fp(caller, callee, place))
		place++;
	return place;
}

void fuw_shadow_add_call(const struct record *caller, uint64_t caller_top, const struct record *callee)
{
	const uint64_t hash = call_hash(caller, callee);
	const enum fp_place place = find_fp(caller, caller_top, callee);
	const uint64_t value = hash + place;
	_Atomic uint64_t *const first = &fuw_shadow_calls[call_slot(hash)];
	const uint64_t old = atomic_load_explicit(first, memory_order_relaxed);

	if (old == value || place == FP_PLACES)
		return;
	if (old)
		atomic_store_explicit(&fuw_shadow_calls[call_slot(hash) ^ 1], old, memory_order_relaxed);
	atomic_store_explicit(first, value, memory_order_relaxed);
}
