/* Passes a log through, with its raw traces and its lines from backtrace_symbols(3) resolved. */
#ifndef FUW_SYMBOLIZE_FILTER_H
#define FUW_SYMBOLIZE_FILTER_H

#include "symbolize/print.h"

struct filter;

/* name is the log's, for messages. */
struct filter *filter_create(const struct printer *printer, const char *name);

/* Takes the log in pieces of any size. A trace is printed when its end line has come, unmixed with any other. */
void filter_feed(struct filter *filter, const char *data, size_t size);

/* Prints what waits behind unfinished traces, for when the log has paused. */
void filter_pause(struct filter *filter);

/* Prints the rest and frees the filter. False when the log held a trace of a newer version. */
bool filter_finish(struct filter *filter);

#endif
