/* The formats that a recording can be written in. See fastunwind-report(1). Write errors are left in the stream. */
#ifndef FUW_REPORT_REPORT_H
#define FUW_REPORT_REPORT_H

#include "recording/recording.h"

#include <stdio.h>

struct report_options {
	enum value value; /* the width of a stack, in folded stacks and at first in the flame graph */
	size_t top;	  /* the length of each list in the text */
};

typedef void report_writer(FILE *stream, const struct recording *recording, const struct report_options *options);

report_writer report_heap_text, report_profile_text, report_folded, report_json, report_pprof, report_html;

#endif
