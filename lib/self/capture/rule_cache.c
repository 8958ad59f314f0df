#include "self/capture/rule_cache.h"

enum { DICTIONARY_PROBES = 64, FIRST_PAGE = 512 };

_Alignas(64) _Atomic cache_word fuw_return_words[1 << RETURN_RULE_BITS];
_Alignas(64) _Atomic cache_word fuw_interrupted_words[1 << INTERRUPTED_RULE_BITS];
_Atomic uint64_t fuw_rule_dictionary[WORD_NUMBERS];
static _Atomic uint32_t evictions;

void fuw_rule_cache_put(struct rule_cache cache, cache_word word)
{
	const uint32_t place = rule_cache_place(cache, word_key(word));
	uint32_t way = 0;

	for (; way < RULE_CACHE_WAYS; way++) {
		const cache_word old = atomic_load_explicit(&cache.words[place ^ way], memory_order_relaxed);

		if (!old || word_key(old) == word_key(word))
			break;
	}
	/* A full set loses its words in turn, so that no two keys keep pushing each other out. */
	if (way == RULE_CACHE_WAYS) {
		way = atomic_load_explicit(&evictions, memory_order_relaxed) + 1;
		atomic_store_explicit(&evictions, way, memory_order_relaxed);
	}
	atomic_store_explicit(&cache.words[place ^ way % RULE_CACHE_WAYS], word, memory_order_relaxed);
}

static uint16_t list_rule(struct rule rule)
{
	const union {
		struct rule rule;
		uint64_t bits;
	} entry = {rule};
	const uint32_t hash = (uint32_t)(entry.bits * UINT64_C(0x9e3779b97f4a7c15) >> 40);

	for (uint32_t probe = 0; probe < DICTIONARY_PROBES; probe++) {
		/* Most processes list few rules, and then touch one page. */
		const uint32_t number = probe < 8 ? (hash + probe) % FIRST_PAGE
						  : FIRST_PAGE + (hash + probe) % (WORD_NUMBERS - FIRST_PAGE);
		uint64_t found = 0;

		if (atomic_compare_exchange_strong_explicit(&fuw_rule_dictionary[number], &found, entry.bits,
							    memory_order_relaxed, memory_order_relaxed) ||
		    found == entry.bits)
			return (uint16_t)(WORD_LISTED + number);
	}
	return 0;
}

cache_word fuw_word_for(uint64_t key, struct rule rule)
{
	/* Every return address is stripped, signed or not. */
	rule.flags &= (uint8_t)~RULE_RA_SIGNED;

	uint16_t bits = word_bits_for(rule);

	if (!bits)
		bits = list_rule(rule);
	return bits ? key << WORD_KEY_SHIFT | bits : 0;
}
