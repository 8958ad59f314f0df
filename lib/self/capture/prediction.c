#include "self/capture/prediction.h"

/* A wrong prediction is replaced only now and then, so the commonest successor stays. */
enum { WRONG_PER_REPLACEMENT = 4 };

/* While every capture misses, recording does not pay for itself, and would only sweep the ring. */
enum { MANY_MISSES = 32, MISSES_PER_RECORDING = 8 };

/* The golden ratio keeps in step with no loop of the host's. */
static bool one_in(struct trace_cache *cache, uint32_t calls)
{
	const uint32_t draw = PEEK(cache->draw) + 0x9e3779b9u;

	POKE(cache->draw, draw);
	return (uint64_t)draw * calls >> 32 == 0;
}

/* The count of repeats tells the second of two equal stacks from the first, which another stack follows. */
static uint64_t history_after(uint64_t key, uint32_t name)
{
	const uint64_t repeats = key >> HISTORY_REPEATS_SHIFT & HISTORY_MOST_REPEATS;

	if ((uint32_t)key != name)
		return name;
	return name | (repeats + (repeats < HISTORY_MOST_REPEATS)) << HISTORY_REPEATS_SHIFT;
}

static inline _Atomic uint16_t *head_for(struct trace_cache *cache, cache_word key)
{
	return &cache->heads[(word_key(key) * UINT64_C(0x9e3779b97f4a7c15) >> 49) % HEADS];
}

/* Makes `place` the one expected after the capture before. A place that has become a word is left alone. */
static inline void link_to(struct trace_cache *cache, uint64_t place)
{
	_Atomic cache_word *const note = &ring_at(cache, PEEK(cache->place_before))[NOTE_SHAPE];
	const cache_word old = PEEK(*note);

	if (!(uint16_t)old)
		POKE(*note, old << 16 >> 16 | place << 48);
}

static inline bool has_history(cache_word key)
{
	return (uint32_t)word_key(key) != 0;
}

uint64_t fuw_prediction_find(struct trace_cache *cache, cache_word key)
{
	const uint64_t place = has_history(key) ? PEEK(*head_for(cache, key)) : 0;

	if (!place || PEEK(*ring_at(cache, place)) != key) {
		POKE(cache->place, 0);
		return 0;
	}
	link_to(cache, place);
	return place;
}

/* Gives its place. */
static uint32_t record(struct trace_cache *cache, struct lesson lesson, uint64_t history, uint64_t proof)
{
	const cache_word key = PEEK(cache->key);
	const uint32_t cursor = PEEK(cache->cursor);
	const uint32_t first = cursor && cursor + lesson.length <= LAST_PLACE ? cursor : NOTE_PROOF + 1;
	const uint32_t place = first + lesson.length;
	const uint16_t shift = (uint16_t)(lesson.start - PEEK(cache->start_before));
	_Atomic cache_word *const notes = ring_at(cache, place);

	link_to(cache, place);
	POKE(cache->cursor, (uint16_t)(place + NOTE_PROOF + ((history & HISTORY_IS_ID) != 0)));
	for (uint32_t i = 0; i < lesson.length; i++)
		POKE(*ring_at(cache, first + i), PEEK(*last_stack_at(cache, lesson.start + i)));
	/* If a handler tore the history, its low bits may hold a rule. No note may. */
	POKE(notes[NOTE_KEY], word_key(key) << WORD_KEY_SHIFT);
	POKE(notes[NOTE_HISTORY], history << WORD_KEY_SHIFT);
	POKE(notes[NOTE_SHAPE], (uint64_t)shift << 32 | (uint64_t)lesson.length << 16);
	/* Whoever takes the id may read its nodes. Pairs with the acquire in predicted_id(). */
	if (history & HISTORY_IS_ID)
		atomic_store_explicit(&notes[NOTE_PROOF], proof << WORD_KEY_SHIFT, memory_order_release);
	POKE(*head_for(cache, key), (uint16_t)place);
	return place;
}

void fuw_prediction_correct(struct trace_cache *cache, struct lesson lesson, uint32_t name, uint64_t proof)
{
	const cache_word key = PEEK(cache->key);
	const uint64_t history = history_after(word_key(key), name);
	const uint32_t misses = PEEK(cache->place_before) == PEEK(cache->last_missed) ? PEEK(cache->misses) : 0;
	const uint32_t wrong = PEEK(cache->place);
	const uint32_t odds = misses >= MANY_MISSES ? MISSES_PER_RECORDING : wrong ? WRONG_PER_REPLACEMENT : 1;
	const bool replaces = has_history(key) && lesson.length <= LONGEST_PREDICTION && one_in(cache, odds);
	/* A lesson also has to mend what the wrong prediction overwrote. The next one here will be shorter. */
	const bool waits = wrong && lesson.length > BLOCK_WORDS && !(name & HISTORY_IS_ID);

	/* So that no link leads to the wrong prediction any more. */
	if (replaces && wrong && PEEK(*ring_at(cache, wrong)) == key)
		POKE(*ring_at(cache, wrong), 0);

	const uint16_t place = (uint16_t)(replaces && !waits ? record(cache, lesson, history, proof) : 0);

	POKE(cache->history, history << WORD_KEY_SHIFT);
	POKE(cache->start, (uint16_t)lesson.start);
	POKE(cache->place, place);
	POKE(cache->expected, LAST_PLACE + 1);
	POKE(cache->all_new, (uint16_t)(misses && lesson.is_all_new ? PEEK(cache->all_new) + 1 : 0));
	POKE(cache->last_missed, place);
	POKE(cache->misses, (uint16_t)(misses + (misses < MANY_MISSES)));
}
