/* The rule cache: from a key to its cache word, for the whole process. Signal-safe and lock-free. */
#ifndef FUW_SELF_CAPTURE_RULE_CACHE_H
#define FUW_SELF_CAPTURE_RULE_CACHE_H

#include "core/base/compiler.h"
#include "self/capture/word.h"

#include <stdatomic.h>

/* A key has four places in one cache line. Most lie in their first. */
struct rule_cache {
	_Atomic cache_word *words;
	uint32_t bits;
};

/* Samples land on any instruction, so they get a cache of their own and evict no return address. */
enum { RETURN_RULE_BITS = 14, INTERRUPTED_RULE_BITS = 11, RULE_CACHE_WAYS = 4 };
extern HIDDEN _Atomic cache_word fuw_return_words[1 << RETURN_RULE_BITS];
extern HIDDEN _Atomic cache_word fuw_interrupted_words[1 << INTERRUPTED_RULE_BITS];

static const struct rule_cache return_rules = {fuw_return_words, RETURN_RULE_BITS};
static const struct rule_cache interrupted_rules = {fuw_interrupted_words, INTERRUPTED_RULE_BITS};

/* The rules that do not fit a word. An entry is set once. */
extern HIDDEN _Atomic uint64_t fuw_rule_dictionary[WORD_NUMBERS];

static inline uint32_t rule_cache_place(struct rule_cache cache, uint64_t key)
{
	return ((uint32_t)key * 0x9e3779b1u) >> (32 - cache.bits);
}

static inline cache_word rule_cache_get_displaced(const _Atomic cache_word *words, uint32_t place, uint64_t key)
{
	for (uint32_t way = 1; way < RULE_CACHE_WAYS; way++) {
		const cache_word word = atomic_load_explicit(&words[place ^ way], memory_order_relaxed);

		if (word_key(word) == key)
			return word;
	}
	return 0;
}

/* Gives 0 for a miss. */
static inline cache_word rule_cache_get(struct rule_cache cache, uint64_t key)
{
	const uint32_t place = rule_cache_place(cache, key);
	const cache_word first = atomic_load_explicit(&cache.words[place], memory_order_relaxed);

	return LIKELY(word_key(first) == key) ? first : rule_cache_get_displaced(cache.words, place, key);
}

void fuw_rule_cache_put(struct rule_cache cache, cache_word word);

/* Gives 0 when the dictionary is full. */
cache_word fuw_word_for(uint64_t key, struct rule rule);

/* RULE_NONE for a word that holds no rule, and for an entry whose store this processor cannot see yet. */
static inline struct rule word_rule(cache_word word)
{
	union {
		uint64_t bits;
		struct rule rule;
	} listed = {0};

	if (word_has_size(word)) {
		const bool saves_fp = word_slot(word) != 0;

		return (struct rule){(int32_t)-word_drop(word), (int16_t)(saves_fp ? slot_offset(word_slot(word)) : 0),
				     RULE_SP, saves_fp ? RULE_SAVES_FP : 0};
	}
	if (word_is(word, WORD_FRAME_RECORD))
		return frame_record_rule;
	if (word_is(word, WORD_END))
		return (struct rule){.kind = RULE_END};
	if (word_is(word, WORD_SIGNAL))
		return (struct rule){.kind = RULE_SIGNAL};
	if (word_is(word, WORD_LISTED))
		listed.bits = atomic_load_explicit(&fuw_rule_dictionary[word_number(word)], memory_order_relaxed);
	return listed.rule;
}

#endif
