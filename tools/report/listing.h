/* What the text reports share: lists of the heaviest stacks, threads and processes. */
#ifndef FUW_REPORT_LISTING_H
#define FUW_REPORT_LISTING_H

#include "report/entries.h"
#include "report/report.h"
#include "report/summary.h"
#include "report/tree.h"

struct listing {
	FILE *stream;
	const struct recording *recording;
	const struct report_options *options;
	struct tree tree;
	struct recorded_entry *entries; /* over all processes and threads */
	size_t entry_count;
};

/* Each follows the heading. */
void list_profile(struct listing *listing);
void list_heap(struct listing *listing);
void list_difference(struct listing *listing);

/* The name, and the end of the line. */
void print_function(const struct listing *listing, uint32_t function);

/* One line for each function, innermost first, and why the stack is not complete. */
void print_recorded_stack(struct listing *listing, const struct recorded_entry *entry);

/* Ends a list of that many items, if it was cut. */
void print_rest(const struct listing *listing, size_t count);

/* The threads and the processes with most of a value, when there are several. */
void print_tasks(const struct listing *listing, enum recorded_value value);

/* The listing's entries that have some of a value, ranked by it and then by another. To be freed. */
struct ranked *rank_entries(const struct listing *listing, enum recorded_value first, enum recorded_value second,
			    size_t *count);

/* Turns such a ranking into one by function names. Each item is the heaviest entry of all with its names. */
void rank_by_names(const struct listing *listing, enum recorded_value value, struct ranked *ranking, size_t *count);

#endif
