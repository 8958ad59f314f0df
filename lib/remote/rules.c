#include "remote/rules.h"

#include <stdlib.h>

enum { FEWEST_SLOTS = 256, MOST_SLOTS = 1 << 20 };

static void grow(struct known_rules *rules)
{
	const size_t capacity = rules->capacity && rules->capacity < MOST_SLOTS ? 2 * rules->capacity : FEWEST_SLOTS;
	struct known_rules grown = {calloc(capacity, sizeof *grown.slots), 0, capacity};

	for (size_t i = 0; grown.slots && capacity > rules->capacity && i < rules->capacity; i++)
		if (rules->slots[i].pc) {
			*known_rules_slot(&grown, rules->slots[i].pc) = rules->slots[i];
			grown.count++;
		}
	fuw_known_rules_clear(rules);
	if (grown.slots)
		*rules = grown;
}

void fuw_known_rules_put(struct known_rules *rules, uint64_t pc, struct rule rule)
{
	if (2 * rules->count >= rules->capacity)
		grow(rules);
	if (!rules->capacity || !pc)
		return;
	*known_rules_slot(rules, pc) = (struct known_rule){pc, rule};
	rules->count++;
}

void fuw_known_rules_clear(struct known_rules *rules)
{
	free(rules->slots);
	*rules = (struct known_rules){0};
}
