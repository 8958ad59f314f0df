/* The source that samples running processes by perf_event_open(2). They run on unchanged if we are killed. */
#ifndef FUW_SOURCES_PERF_LIVE_H
#define FUW_SOURCES_PERF_LIVE_H

#include "sources/convert/converter.h"

enum perf_access { PERF_REFUSED, PERF_USER_MODE, PERF_ALL_MODES };

struct perf_request {
	uint64_t period_ns;
	bool wants_waits; /* from context switches, which needs PERF_ALL_MODES */
	bool is_launch;	  /* the process is our child, and about to call exec */
};

struct perf_source;

/* NULL if perf events cannot be used. Then *why, for free(), says so and names the setting to change. */
struct perf_source *perf_source_open(const struct perf_request *request, char **why);
void perf_source_close(struct perf_source *source);

enum perf_access perf_source_access(const struct perf_source *source);

/* Starts on the process, its threads and its descendants. Gives 0, or the errno value of a refusal. */
int perf_source_attach(struct perf_source *source, pid_t pid, struct converter *converter);

/* Readable when perf_source_serve() should not wait for its next turn. */
int perf_source_fd(const struct perf_source *source);

/* Hands the events so far to the converter. */
void perf_source_serve(struct perf_source *source);

/* Whether it tells of every wait that begins. It gives that up for a program that switches very often. */
bool perf_source_tells_waits(const struct perf_source *source);

/* How many events were lost, and notes on that and on other trouble. Both may run in a fork. */
uint64_t perf_source_lost(const struct perf_source *source);
void perf_source_explain(const struct perf_source *source, uint64_t lost, struct recording *recording);

#endif
