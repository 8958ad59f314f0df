/*
 * Follows every path from one address, and explains the instructions on them unless they contradict the state that it
 * started with.
 *
 * Two kinds of edge may not exist: the one after a call, and those of a switch. A contradiction is blamed on the
 * last such edge of its path, which is cut before the walk starts again.
 */
#ifndef FUW_TABLES_DERIVE_WALK_H
#define FUW_TABLES_DERIVE_WALK_H

#include "tables/derive/callees.h"
#include "tables/derive/subroutines.h"

/* What bears out the first state, weakest first. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_FITTING, /* aligned calls, a prologue, or a block in a frame that uses a register which it did not save
			   */
	EVIDENCE_BALANCED /* a path returns, makes a tail call or joins explained code, at the right height */
};

struct walker {
	struct code_map *map;
	struct callees callees;
	struct subroutines subroutines;
	struct node *nodes;
	size_t node_count, node_capacity;
	uint32_t *places;     /* a hash table of the nodes, by address */
	uint32_t place_count; /* a power of two */
	uint32_t *pending;
	size_t pending_count, pending_capacity;
	uint64_t *cuts;
	size_t cut_count, cut_capacity;
	bool is_guess, is_refuted, has_misaligned_call;
	bool expects_cases; /* set by the caller: a jump to we know not where may lead to the code after it */
	uint32_t blamed;
	uint16_t met; /* the shape of explained code that the last walk disagreed with, or 0 */
};

void walker_create(struct walker *walker, struct code_map *map);
void walker_free(struct walker *walker);

/*
 * With EVIDENCE_NONE the state is a fact, and takes the rule away from explained code that disagrees with it.
 * Otherwise it is a guess, which needs that evidence and changes nothing already explained. Tells whether it held.
 */
bool walk_from(struct walker *walker, uint64_t address, const struct state *state, enum evidence needed);

#endif
