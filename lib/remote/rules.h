/* The rules that an unwinder has found, by pc. A zeroed one is empty. */
#ifndef FUW_REMOTE_RULES_H
#define FUW_REMOTE_RULES_H

#include "core/table/rule.h"

struct known_rule {
	uint64_t pc; /* 0 in a free slot */
	struct rule rule;
};

struct known_rules {
	struct known_rule *slots; /* at most half full */
	size_t count, capacity;
};

/* The slot that holds the pc, or the free one where it would go. */
static inline struct known_rule *known_rules_slot(const struct known_rules *rules, uint64_t pc)
{
	const size_t mask = rules->capacity - 1;
	size_t at = (size_t)(pc * UINT64_C(0x9e3779b97f4a7c15) >> 40) & mask;

	while (rules->slots[at].pc && rules->slots[at].pc != pc)
		at = (at + 1) & mask;
	return &rules->slots[at];
}

static inline const struct rule *known_rules_get(const struct known_rules *rules, uint64_t pc)
{
	const struct known_rule *const slot = rules->capacity ? known_rules_slot(rules, pc) : NULL;

	return slot && slot->pc ? &slot->rule : NULL;
}

/* For a pc that is not there yet. At the limit of its size, or without memory, it forgets the others. */
void fuw_known_rules_put(struct known_rules *rules, uint64_t pc, struct rule rule);

void fuw_known_rules_clear(struct known_rules *rules);

#endif
