/* The formats that a recording can be written in. See fastunwind-report(1). Write errors are left in the stream. */
#ifndef FUW_REPORT_REPORT_H
#define FUW_REPORT_REPORT_H

#include "report/combine.h"

#include <stdio.h>

struct report_options {
	enum recorded_value value;	     /* what a stack weighs, where a format shows one value or opens on one */
	size_t top;			     /* the length of each list in the text */
	bool full_names;		     /* the text and the page do not shorten C++ names */
	const struct comparison *comparison; /* NULL unless the recording holds a base's entries too */
};

typedef void report_writer(FILE *stream, const struct recording *recording, const struct report_options *options);

report_writer report_text, report_folded, report_json, report_pprof, report_speedscope, report_html;

#endif
