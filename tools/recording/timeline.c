/* A heap's timeline, which stays bounded however long the program runs. */
#include "recording/recording.h"

static uint64_t stretch_of(const struct recorded_moment *moment, const struct recorded_moment *first, uint64_t width)
{
	return (moment->time_ns - first->time_ns) / width;
}

/* Leaves about half. Stretches are of equal time, so that the early part is not thinned again and again. */
static void thin(struct recording *recording)
{
	struct recorded_moment *moments = recording->moments.at;
	const size_t last = recording->moments.count - 1;
	const uint64_t width = (moments[last].time_ns - moments[0].time_ns) / (RECORDING_MAX_MOMENTS / 2) + 1;
	size_t kept = 1;

	for (size_t i = 1; i < last; i++) {
		if (kept == 1 ||
		    stretch_of(&moments[i], moments, width) != stretch_of(&moments[kept - 1], moments, width))
			moments[kept++] = moments[i];
		else if (moments[i].live_bytes > moments[kept - 1].live_bytes)
			moments[kept - 1] = moments[i];
	}
	moments[kept++] = moments[last];
	recording->moments.count = kept;
	recording->holdings.count = 0;
	for (size_t i = 0; i < kept; i++) {
		const uint32_t from = moments[i].first_holding;

		moments[i].first_holding = (uint32_t)recording->holdings.count;
		for (uint32_t at = 0; at < moments[i].holding_count; at++)
			recording->holdings.at[recording->holdings.count++] = recording->holdings.at[from + at];
	}
}

void recording_add_moment(struct recording *recording, uint64_t time_ns, uint64_t live_bytes, uint64_t resident_bytes,
			  const struct recorded_holding *holdings, size_t count)
{
	struct recorded_holding largest[RECORDING_MAX_HOLDINGS + 1];
	uint32_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t at = kept;

		for (; at && largest[at - 1].bytes < holdings[i].bytes; at--)
			largest[at] = largest[at - 1];
		largest[at] = holdings[i];
		kept += kept < RECORDING_MAX_HOLDINGS && holdings[i].bytes;
	}
	if (recording->moments.count && time_ns < recording->moments.at[recording->moments.count - 1].time_ns)
		time_ns = recording->moments.at[recording->moments.count - 1].time_ns;
	APPEND(recording->moments, (struct recorded_moment){time_ns, live_bytes, resident_bytes,
							    (uint32_t)recording->holdings.count, kept});
	for (uint32_t i = 0; i < kept; i++)
		APPEND(recording->holdings, largest[i]);
	if (recording->moments.count > RECORDING_MAX_MOMENTS)
		thin(recording);
}
