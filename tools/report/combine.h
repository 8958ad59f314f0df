/*
 * Makes the recording that a report shows, from what was selected of one recording and perhaps of its base.
 *
 * A base's values are negated, in two's complement. A recording's sums fit in 63 bits, so any sum over the combined
 * entries is the difference as an int64_t, and an entry's sign tells which recording it came from.
 */
#ifndef FUW_REPORT_COMBINE_H
#define FUW_REPORT_COMBINE_H

#include "recording/recording.h"

struct comparison {
	const struct recording *base;
	size_t first_base_entry;
	bool code_differs; /* so only the names of functions, not addresses, tell which stacks are the same */
};

/* Replaces a recording with one that holds only the entries that have a value, and what those refer to. */
void recording_prune(struct recording *recording);

/* Prunes the recording and subtracts the base, which is of the same kind and must outlive the comparison. */
struct comparison recording_subtract(struct recording *recording, const struct recording *base);

/* A view, not to be freed, without the base's entries. The comparison may be NULL. */
struct recording without_base(const struct recording *recording, const struct comparison *comparison);

#endif
