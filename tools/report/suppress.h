/* Known leaks. A file holds lines of `leak:PATTERN`, as for LeakSanitizer. See fastunwind-report(1). */
#ifndef FUW_REPORT_SUPPRESS_H
#define FUW_REPORT_SUPPRESS_H

#include "recording/recording.h"

/* A zeroed one is empty. */
struct suppressions {
	RECORDED(char *) patterns;
};

/* Adds the patterns of one file. Failures are reported with message(). */
bool suppressions_read(struct suppressions *suppressions, const char *path);
void suppressions_free(struct suppressions *suppressions);

/* Where a function, source file or module of a stack matches, its leaked and unscanned blocks become suppressed. */
void suppressions_apply(const struct suppressions *suppressions, struct recording *recording);

#endif
