/* Rules and names for the code of a Java process that was started with no flag. Rules are for x86-64 only. */
#ifndef FUW_TARGET_HOTSPOT_H
#define FUW_TARGET_HOTSPOT_H

#include "target/code_cache.h"
#include "target/module_file.h"
#include "target/target.h"

/* A zeroed one is for a target without HotSpot. */
struct hotspot {
	struct code_cache *cache;
	const struct module_file *library;
	uint64_t bias;
	struct index name_index;
	RECORDED(const char *) names;
};

/* For libjvm. It may be called again until it has succeeded. */
void hotspot_open(struct target *target, const struct module_file *library, uint64_t bias);
void hotspot_free(struct hotspot *hotspot);

/* False unless the address is in a blob that we can give rules for. */
bool hotspot_find_framed(struct target *target, uint64_t address, struct blob *blob);

/* Gives the unwinder rules that hold at each of the blob's calls. That is cheap. */
bool hotspot_give_rules(struct target *target, const struct blob *blob);

/* Replaces those by rules for each instruction. */
bool hotspot_refine_rules(struct target *target, const struct blob *blob);

/* It lasts as long as the catalog. NULL if there is none. */
const char *hotspot_name(struct target *target, uint64_t address, uint64_t *start);

#endif
