/*
 * Empties rings into a queue. A thread of its own does that whenever a ring fills, so that no record is lost while the
 * converter waits, as for a table.
 */
#ifndef FUW_SOURCES_PERF_COLLECTOR_H
#define FUW_SOURCES_PERF_COLLECTOR_H

#include "sources/perf/catch.h"
#include "sources/perf/decode.h"
#include "sources/perf/rings.h"
#include "sources/queue.h"

#include <pthread.h>

/* Zero it, and open its rings. Those for notices may stay closed. */
struct collector {
	struct rings samples;
	struct rings notices; /* of mappings, exec and exit, which cannot wait */
	int notice_fd;	      /* readable when a notice has been collected */

	pthread_mutex_t guard; /* of the rings' tails, and of the next five */
	struct catcher catcher;
	struct perf_decoder decoder;
	struct event_queue collected;
	uint64_t dropped; /* samples that the queue had no room for */
	bool is_throttled;

	struct event_queue ready;
	int stop_fd;
	pthread_t thread;
};

/* Gives 0 or an errno value. After 0, collector_stop() must follow. */
int collector_start(struct collector *collector);
void collector_stop(struct collector *collector);

/* Call it before the event writes a record. */
void collector_add_id(struct collector *collector, uint64_t id, uint32_t layout);

/* Gives out the events so far, in the order of their times. */
void collector_flush(struct collector *collector, event_taker *take, void *arg);

#endif
