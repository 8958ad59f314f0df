/*
 * Turns the events of every source, live or from a file, into the processes, threads and samples of a recording.
 * Each stack is walked when its event comes, so nothing but stacks is kept.
 */
#ifndef FUW_SOURCES_CONVERT_CONVERTER_H
#define FUW_SOURCES_CONVERT_CONVERTER_H

#include "sources/convert/kernel.h"
#include "sources/event.h"

struct converter_config {
	struct recording *recording;
	struct catalog *catalog;
	size_t depth;
	bool is_live;	     /* the processes are this machine's, and may still run */
	bool polls_mappings; /* no source sends EVENT_MAP */
	bool polls_waits;    /* waits are seen only now and then, so time in the running state must be made up */
	bool has_monotonic_times;
	uint64_t start_ns; /* when the recording begins, on the events' clock */
};

struct converter;

struct converter *converter_create(const struct converter_config *config);
void converter_destroy(struct converter *converter);

/* These may be changed between events. */
struct converter_config *converter_config(struct converter *converter);
struct kernel_names *converter_kernel(struct converter *converter);

/* An event_taker. The events of one source must come in the order of their times. */
void converter_take(void *converter, const struct event *event);

/* For a program that has just begun in that process, and that the recording has as a process already. */
void converter_adopt(struct converter *converter, pid_t pid, uint32_t record);

/* The processes that have not been seen to end. The list lasts until the next event. */
size_t converter_processes(struct converter *converter, const pid_t **pids);

struct converter_counts {
	uint64_t lost;	       /* events */
	uint64_t cut;	       /* stacks that were deeper than their copies */
	uint64_t user, kernel; /* periods on a CPU that have a sample */
};

struct converter_counts converter_counts(const struct converter *converter);

/* Ends the waits that go on, and records what was held back. No event may follow. */
void converter_finish(struct converter *converter, uint64_t end_ns);

#endif
