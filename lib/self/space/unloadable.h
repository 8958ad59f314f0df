/*
 * Modules that can be unloaded. Nothing is remembered of one by its address. Each build that has a build id
 * gets a number for good, and its cache words are keyed by that number. Signal-safe.
 */
#ifndef FUW_SELF_SPACE_UNLOADABLE_H
#define FUW_SELF_SPACE_UNLOADABLE_H

#include "self/capture/rule_cache.h"
#include "self/space/module.h"

/* An unloadable module that this capture has seen loaded: the key of an address in it is that address plus delta. */
struct unloadable {
	uint64_t start, size, delta;
};

/* Stands for all permanent modules, whose addresses are their own keys. */
static const struct unloadable permanent_keys = {0, UINT64_C(1) << (64 - WORD_KEY_SHIFT), 0};

enum { UNLOADABLES_KEPT = 4 };

struct unloadables {
	uint32_t count; /* may pass UNLOADABLES_KEPT: then the oldest are forgotten */
	struct unloadable seen[UNLOADABLES_KEPT];
};

static inline const struct unloadable *unloadables_find(const struct unloadables *unloadables, uint64_t address)
{
	for (uint32_t i = 0; i < unloadables->count && i < UNLOADABLES_KEPT; i++)
		if (address - unloadables->seen[i].start < unloadables->seen[i].size)
			return &unloadables->seen[i];
	return NULL;
}

static inline const struct unloadable *unloadables_add(struct unloadables *unloadables, struct unloadable unloadable)
{
	struct unloadable *const place = &unloadables->seen[unloadables->count++ % UNLOADABLES_KEPT];

	*place = unloadable;
	return place;
}

/* Adds the build of that number to those seen, if it is loaded at the address now. Otherwise NULL. */
const struct unloadable *fuw_unloadable_confirm(struct unloadables *unloadables, uint64_t address, uint32_t number);

ALWAYS_INLINE const struct unloadable *unloadable_at(struct unloadables *unloadables, uint64_t address, uint32_t number)
{
	const struct unloadable *const seen = unloadables_find(unloadables, address);

	return seen || !number ? seen : fuw_unloadable_confirm(unloadables, address, number);
}

/* A module starts on a page, so most words for other addresses are told without asking the loader. */
static inline bool may_be_in_unloadable(cache_word word, uint64_t pc)
{
	return word_key(word) & HOST_SPARE_ADDRESS_BIT &&
	       !((word_key(word) - HOST_SPARE_ADDRESS_BIT - pc) % PROBE_PAGE);
}

/* The unloadable in which the word is the one for pc, or NULL. */
ALWAYS_INLINE const struct unloadable *unloadable_for_word(struct unloadables *unloadables, cache_word word,
							   uint64_t pc)
{
	const uint64_t key = word_key(word);

	if (!may_be_in_unloadable(word, pc))
		return NULL;

	const struct unloadable *const unloadable = unloadable_at(unloadables, pc, word_number(key >> 32));

	return unloadable && key == pc + unloadable->delta ? unloadable : NULL;
}

/* The word for a pc in any module. 0 for a miss. */
ALWAYS_INLINE cache_word cached_word(struct rule_cache cache, struct unloadables *unloadables, uint64_t pc)
{
	if (!address_is_key(pc))
		return 0;

	const cache_word word = rule_cache_get(cache, pc);

	if (LIKELY(word && !word_is(word, WORD_IN_UNLOADABLE)))
		return word;

	const struct unloadable *const unloadable = unloadable_at(unloadables, pc, word_number(word));

	return unloadable ? rule_cache_get(cache, pc + unloadable->delta) : 0;
}

/* Describes the library that holds the address. */
bool fuw_unloadable_describe(uint64_t address, struct prober *prober, struct module *module);

/* Tells, all but surely, whether the library at a listed address is still the one that the list names. */
uint32_t fuw_unloadable_likeness(const struct module *module);

/* The number of a module's build; 0 when it has no build id, or all numbers are taken. */
uint32_t fuw_build_number(const struct module *module);

static inline struct unloadable unloadable_for(uint32_t number, uint64_t start, uint64_t end)
{
	return (struct unloadable){start, end - start, key_of_build(number) - start};
}

/* NULL for 0, and for a build that lib/setup has not seen. */
const struct module_files *fuw_build_files(uint32_t number);

/* For lib/setup. */
void fuw_build_set_files(uint32_t number, const struct module_files *files);
bool fuw_loader_finds_objects(void);

/* What the loader tells debuggers, or NULL. Set by lib/setup. */
extern HIDDEN const struct r_debug *_Atomic fuw_loader_debug;

#endif
