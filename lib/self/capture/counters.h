/* With --enable-counters, a process counts what served its frames and prints that at exit. For tuning only. */
#ifndef FUW_SELF_CAPTURE_COUNTERS_H
#define FUW_SELF_CAPTURE_COUNTERS_H

#include "core/base/compiler.h"

enum counter {
	COUNT_CAPTURES,
	COUNT_FOLLOWED_FRAMES,
	COUNT_STEPPED_FRAMES,
	COUNT_WALKER_STEPS,
	COUNT_TABLE,
	COUNT_CFI,
	COUNT_NO_PREDICTION,
	COUNT_WRONG_PREDICTIONS,
	COUNT_RESUMPTIONS,
	COUNT_UNLOADABLES,
	COUNT_ID_LOOKUPS,
	COUNTERS
};

#ifdef FUW_COUNTERS
/* Not atomic: threads may lose a few counts. */
extern HIDDEN uint64_t fuw_counters[COUNTERS];
#define COUNT_MANY(counter, amount) ((void)(fuw_counters[counter] += (uint64_t)(amount)))
#else
#define COUNT_MANY(counter, amount) ((void)0)
#endif
#define COUNT(counter) COUNT_MANY(counter, 1)

#endif
