/*
 * Plugins: modules that can be unloaded. Nothing is remembered of one by its address. Each build that has a build id
 * gets a number for good, and its cache words are keyed by that number. Signal-safe.
 */
#ifndef FUW_SELF_SPACE_PLUGIN_H
#define FUW_SELF_SPACE_PLUGIN_H

#include "self/capture/rule_cache.h"
#include "self/space/module.h"

/* A plugin that this capture has seen loaded: the key of an address in it is that address plus delta. */
struct plugin {
	uint64_t start, size, delta;
};

enum { PLUGINS_KEPT = 4 };

struct plugins {
	uint32_t count; /* may pass PLUGINS_KEPT: then the oldest are forgotten */
	struct plugin seen[PLUGINS_KEPT];
};

static inline const struct plugin *plugins_find(const struct plugins *plugins, uint64_t address)
{
	for (uint32_t i = 0; i < plugins->count && i < PLUGINS_KEPT; i++)
		if (address - plugins->seen[i].start < plugins->seen[i].size)
			return &plugins->seen[i];
	return NULL;
}

static inline const struct plugin *plugins_add(struct plugins *plugins, struct plugin plugin)
{
	struct plugin *const place = &plugins->seen[plugins->count++ % PLUGINS_KEPT];

	*place = plugin;
	return place;
}

/* Adds the build of that number to those seen, if it is loaded at the address now. Otherwise NULL. */
const struct plugin *fuw_plugin_confirm(struct plugins *plugins, uint64_t address, uint32_t number);

ALWAYS_INLINE const struct plugin *plugin_at(struct plugins *plugins, uint64_t address, uint32_t number)
{
	const struct plugin *const seen = plugins_find(plugins, address);

	return seen || !number ? seen : fuw_plugin_confirm(plugins, address, number);
}

/* The plugin in which a word of a row is the one for pc, or NULL. */
ALWAYS_INLINE const struct plugin *plugin_for_word(struct plugins *plugins, cache_word word, uint64_t pc)
{
	const uint64_t key = word_key(word);

	/* A module starts on a page, so most words for other addresses are told without asking the loader. */
	if (!(key & HOST_SPARE_ADDRESS_BIT) || (key - HOST_SPARE_ADDRESS_BIT - pc) % PROBE_PAGE)
		return NULL;

	const struct plugin *const plugin = plugin_at(plugins, pc, word_number(key >> 32));

	return plugin && key == pc + plugin->delta ? plugin : NULL;
}

/* From level 2, in a permanent module or a plugin. 0 for a miss. */
ALWAYS_INLINE cache_word cached_word(struct rule_cache cache, struct plugins *plugins, uint64_t pc)
{
	const cache_word word = rule_cache_get(cache, pc);

	if (LIKELY(word && !word_is(word, WORD_IN_PLUGIN)))
		return word;

	const struct plugin *const plugin = plugin_at(plugins, pc, word_number(word));

	return plugin ? rule_cache_get(cache, pc + plugin->delta) : 0;
}

/* Describes the library that holds the address. */
bool fuw_plugin_describe(uint64_t address, struct prober *prober, struct module *module);

/* Tells, all but surely, whether the library at a listed address is still the one that the list names. */
uint32_t fuw_plugin_likeness(const struct module *module);

/* The number of a module's build; 0 when it has no build id, or all numbers are taken. */
uint32_t fuw_plugin_number(const struct module *module);

static inline struct plugin plugin_for(uint32_t number, uint64_t start, uint64_t end)
{
	return (struct plugin){start, end - start, key_of_build(number) - start};
}

/* NULL for 0, and for a build that lib/setup has not seen. */
const struct module_files *fuw_plugin_files(uint32_t number);

/* For lib/setup. */
void fuw_plugin_set_files(uint32_t number, const struct module_files *files);
bool fuw_loader_finds_objects(void);

/* The loader's r_debug.r_state, or NULL. Set by lib/setup. */
extern HIDDEN const volatile int *_Atomic fuw_loader_state;

#endif
