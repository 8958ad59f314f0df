/* Ways to group and order a recording's entries. Every array that these give is to be freed. */
#ifndef FUW_REPORT_ENTRIES_H
#define FUW_REPORT_ENTRIES_H

#include "recording/recording.h"

struct ranked {
	int64_t weight, tiebreak;
	uint32_t at;
};

/* Heaviest first, then by tiebreak, then lowest position first. */
void rank(struct ranked *items, size_t count);

enum merging {
	MERGE_TASKS, /* one entry for each stack, stop and kind of block, over all processes and threads */
	MERGE_BASE   /* one for each of those in each thread, so that a base's entries cancel the others */
};

/* Sums that are all zero are left out. */
struct recorded_entry *merge_entries(const struct recording *recording, enum merging merging, size_t *count);

/* One thread, or all that a process did in no known thread. */
struct track {
	uint32_t process, thread;
	int64_t weight;
	size_t first_entry, entry_count;
	size_t first_sample, sample_count;
};

struct tracks {
	RECORDED(struct track) list;	 /* heaviest first */
	uint32_t *entries;		 /* positions, track by track */
	struct recorded_sample *samples; /* track by track, and in the order of time */
};

void tracks_init(struct tracks *tracks, const struct recording *recording, enum recorded_value value);
void tracks_free(struct tracks *tracks);

/* "worker (1234)", or the command and its process id. */
char *track_name(const struct recording *recording, const struct track *track);

#endif
