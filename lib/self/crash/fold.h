/* Finds recursion in a stack. Signal-safe. */
#ifndef FUW_SELF_CRASH_FOLD_H
#define FUW_SELF_CRASH_FOLD_H

#include "fastunwind.h"

enum { FOLD_PERIOD_MAX = 256 };

/* `frames` frames that occur `times` times in a row. */
struct fold {
	size_t frames, times;
};

/* The repeat that covers most frames from `first` on, or one frame once. The trace must have flags. */
struct fold fuw_fold_at(const struct fuw_trace *trace, size_t first);

#endif
