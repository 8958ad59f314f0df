/*
 * A cache word: a return address and its rule in 64 bits. Every cache is made of these.
 *
 * A word states a fact that holds for the life of the process, and it is written by one store. So a word that is
 * out of place, or was left by another thread, a signal handler or a capture that never finished, can cost time but
 * cannot mislead, and no cache needs a lock, an owner or a generation.
 *
 *	bits 63..16	the key: the address, or for a library that can be unloaded, its build's number and the offset
 *	bits 15..0	negative: minus the frame's size, plus the slot of the saved frame pointer in the low bits
 *			otherwise: an enum word_kind and a number
 */
#ifndef FUW_SELF_CAPTURE_WORD_H
#define FUW_SELF_CAPTURE_WORD_H

#include "core/arch/host.h"
#include "core/base/compiler.h"
#include "core/table/rule.h"

typedef uint64_t cache_word;

enum {
	WORD_KEY_SHIFT = 16,
	WORD_NUMBER_BITS = 13,
	WORD_NUMBERS = 1 << WORD_NUMBER_BITS,
	WORD_SLOTS = 1 << HOST_SLOT_BITS,
	WORD_SCALE = WORD_SLOTS / HOST_FRAME_UNIT, /* of the frame's size */
	WORD_LARGEST_FRAME = 0x8000 / WORD_SCALE
};

/* The low 16 bits of a word that holds no frame size. With 0 there, it says nothing. */
enum word_kind {
	WORD_END = 1,
	WORD_SIGNAL = 2,
	WORD_LISTED = 1 << WORD_NUMBER_BITS,	    /* plus the rule's number in the dictionary */
	WORD_IN_UNLOADABLE = 2 << WORD_NUMBER_BITS, /* plus the number of the build last seen there, which is a guess */
	WORD_FRAME_RECORD = 3 << WORD_NUMBER_BITS   /* CFA = fp + 16; plus a guess at the frame's size, in 8 bytes */
};

static const struct rule frame_record_rule = {16, -16, RULE_FP, RULE_SAVES_FP};

static inline uint64_t word_key(cache_word word)
{
	return word >> WORD_KEY_SHIFT;
}

static inline uint32_t word_number(cache_word word)
{
	return word & (WORD_NUMBERS - 1);
}

static inline bool word_is(cache_word word, enum word_kind kind)
{
	return (word & (kind < WORD_LISTED ? 0xffff : 0xffff & ~(WORD_NUMBERS - 1))) == kind;
}

static inline bool word_has_rule(cache_word word)
{
	return (uint16_t)word && !word_is(word, WORD_IN_UNLOADABLE);
}

static inline bool word_has_size(cache_word word)
{
	return (int16_t)word < 0;
}

/* Minus the frame's size. For other words it is not negative, so that one comparison catches those too. */
static inline int64_t word_drop(cache_word word)
{
	return ((int64_t)opaque((uint64_t)(int16_t)word) & -(int64_t)WORD_SLOTS) / WORD_SCALE;
}

/* 0 when the frame pointer is not saved. */
static inline uint64_t word_slot(cache_word word)
{
	return word & (WORD_SLOTS - 1);
}

/* From the CFA. The highest slot is at -16. */
static inline int64_t slot_offset(uint64_t slot)
{
	return ((int64_t)slot - (WORD_SLOTS - 1)) * HOST_FRAME_UNIT - 16;
}

static inline int64_t word_ra_offset(cache_word word)
{
	return host_machine()->has_link_register ? slot_offset(word_slot(word)) + 8 : -8;
}

/* The low 16 bits for a rule that fits them, or 0. What such a rule reads lies inside its own frame. */
static inline uint16_t word_bits_for(struct rule rule)
{
	const int32_t above_lowest = rule.saved_offset - (int32_t)slot_offset(0);
	const bool saves_fp = rule.flags == RULE_SAVES_FP;

	if ((rule.kind == RULE_END || rule.kind == RULE_SIGNAL) && !rule.flags)
		return rule.kind == RULE_END ? WORD_END : WORD_SIGNAL;
	if (rule.kind == RULE_FP && saves_fp && rule.cfa_offset == 16 && rule.saved_offset == -16)
		return WORD_FRAME_RECORD;
	if (rule.kind != RULE_SP || rule.cfa_offset <= 0 || rule.cfa_offset > WORD_LARGEST_FRAME ||
	    rule.cfa_offset % HOST_FRAME_UNIT)
		return 0;
	if (!rule.flags && !host_machine()->has_link_register)
		return (uint16_t)(-rule.cfa_offset * WORD_SCALE);
	if (!saves_fp || above_lowest <= 0 || above_lowest % HOST_FRAME_UNIT || rule.saved_offset > -16 ||
	    -rule.saved_offset > rule.cfa_offset)
		return 0;
	return (uint16_t)(-rule.cfa_offset * WORD_SCALE + above_lowest / HOST_FRAME_UNIT);
}

/* Whether an address of code that stays loaded can be its own key. */
static inline bool address_is_key(uint64_t address)
{
	return !(address >> (64 - WORD_KEY_SHIFT)) && !(address & HOST_SPARE_ADDRESS_BIT);
}

/* The key of the first byte of a build. No address equals a key in a build. */
static inline uint64_t key_of_build(uint32_t number)
{
	return HOST_SPARE_ADDRESS_BIT + ((uint64_t)number << 32);
}

#endif
