/* The functions of one unit, and the calls inlined into them. Each is read when an address first needs it. */
#ifndef FUW_SYMBOLS_FUNCTIONS_H
#define FUW_SYMBOLS_FUNCTIONS_H

#include "symbols/entry.h"

/* A function, or a call that was inlined into it. */
struct call {
	uint64_t offset;	   /* of its entry; 0 once the calls in it have been read */
	struct entry_place origin; /* where its name is, until that has been read */
	const char *name;
	uint32_t depth;			   /* 0 for the function itself */
	uint32_t caller_distance;	   /* its caller lies this many items before it */
	uint32_t file, line, column;	   /* of the call, in the caller */
	uint32_t first_range, range_count; /* those of the calls in it */
};

/* Most functions lie outside types and other functions, so those are searched only when an address was not found. */
enum function_search { SEARCHED_NOTHING, SEARCHED_NAMESPACES, SEARCHED_FUNCTIONS, SEARCHED_ALL };

/* Set root and addressing, and zero the rest. */
struct unit_functions {
	struct entry_place root;
	struct addressing addressing;
	struct call *calls;
	size_t count, capacity;
	struct range_map function_ranges, call_ranges; /* to calls; only the first is sorted */
	enum function_search searched;
};

/*
 * Stores the innermost call at the address, or NULL; it lasts until the next search. An address that is likely to be
 * padding is not searched for at length. False when the unit is damaged, or memory runs out.
 */
bool fuw_functions_find(struct unit_functions *unit, uint64_t address, bool is_padding, struct call **call);
void fuw_functions_free(struct unit_functions *unit);

const char *fuw_call_name(struct call *call);

#endif
