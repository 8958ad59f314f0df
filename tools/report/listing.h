/* What the two text reports share: the heading, and lists of the heaviest stacks. */
#ifndef FUW_REPORT_LISTING_H
#define FUW_REPORT_LISTING_H

#include "report/labels.h"
#include "report/summary.h"

struct ranked {
	uint64_t weight, tiebreak;
	uint32_t at;
};

/* Heaviest first, then by tiebreak, then lowest position first. */
void rank(struct ranked *items, size_t count);

void print_heading(FILE *stream, const struct recording *recording);

/* The processes with most of a value, when there are several. */
void print_processes(FILE *stream, const struct recording *recording, enum value value, size_t top);

/* One line for each function, innermost first, and why the stack is not complete. */
void print_recorded_stack(FILE *stream, struct labels *labels, const struct recorded_entry *entry);

/* Ends a list that was cut to `shown` items. */
void print_rest(FILE *stream, size_t count, size_t shown);

/* One entry for each stack and stop, with the sums over all processes. To be freed. */
struct recorded_entry *merge_processes(const struct recording *recording, size_t *count);

/* The entries that have some of a value, ranked by it and then by another. To be freed. */
struct ranked *rank_entries(const struct recorded_entry *entries, size_t *count, enum value first, enum value second);

#endif
