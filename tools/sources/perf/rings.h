/* The buffers that the kernel writes perf records into: one for each CPU, shared by the events of all threads. */
#ifndef FUW_SOURCES_PERF_RINGS_H
#define FUW_SOURCES_PERF_RINGS_H

#include "recording/recording.h"

#include <linux/perf_event.h>
#include <sys/types.h>

struct ring {
	int cpu;
	int fd; /* of an event that counts nothing, and never ends before we do */
	struct perf_event_mmap_page *control;
};

struct rings {
	RECORDED(struct ring) list;
	size_t size; /* of each one's data */
};

/* Attributes that all our events have: disabled, in user mode, and with times by CLOCK_MONOTONIC. */
struct perf_event_attr software_event(uint64_t config);

/* Gives a descriptor or a negative errno value. */
int open_perf_event(const struct perf_event_attr *attributes, pid_t tid, int cpu);

/* The size is a power of two. poll(2) reports a ring each time that wake_bytes have come. Gives 0 or an errno value. */
int rings_open(struct rings *rings, size_t size, size_t wake_bytes);
void rings_close(struct rings *rings);

typedef void record_taker(void *arg, const uint8_t *record);

/* Gives out the records, which last for the call, and frees their room. */
void rings_drain(const struct rings *rings, record_taker *take, void *arg);

#endif
