#include "self/crash/fold.h"

/* A shorter repeat is easier to read as it is. */
enum { TIMES_MIN = 3, FRAMES_SAVED_MIN = 4 };

static size_t times_repeated(const struct fuw_trace *trace, size_t first, size_t period)
{
	size_t end = first + period;

	while (end < trace->count && trace->pcs[end] == trace->pcs[end - period] &&
	       trace->flags[end] == trace->flags[end - period])
		end++;
	return (end - first) / period;
}

struct fold fuw_fold_at(const struct fuw_trace *trace, size_t first)
{
	struct fold best = {1, 1};

	for (size_t period = 1; period <= FOLD_PERIOD_MAX && first + period * TIMES_MIN <= trace->count; period++) {
		const size_t times = times_repeated(trace, first, period);

		if (times >= TIMES_MIN && period * (times - 1) >= FRAMES_SAVED_MIN &&
		    period * times > best.frames * best.times)
			best = (struct fold){period, times};
		/* By Fine and Wilf's theorem, no other period that we try can then reach further. */
		if (best.frames * best.times >= 2 * FOLD_PERIOD_MAX)
			break;
	}
	return best;
}
