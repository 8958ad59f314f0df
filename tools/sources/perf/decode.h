/* Turns the kernel's perf records into events. A ring and a perf.data file hold the same records. */
#ifndef FUW_SOURCES_PERF_DECODE_H
#define FUW_SOURCES_PERF_DECODE_H

#include "recording/recording.h"
#include "sources/event.h"

#include <linux/perf_event.h>

/* PERF_FORMAT_LOST, which came with Linux 6.0. */
enum { FORMAT_LOST = 1 << 4 };

/* What decides the layout and the meaning of one perf event's records. */
struct record_layout {
	uint64_t sample_type, read_format, branch_sample_type, user_registers;
	bool has_sample_id;
	bool tells_waits; /* its samples are taken as a thread leaves the CPU */
};

/* A zeroed one knows no events. */
struct perf_decoder {
	RECORDED(struct record_layout) layouts;
	struct index id_index;
};

/* Gives the number of the layout, for each id that the kernel gave to an event with those attributes. */
uint32_t decoder_add_layout(struct perf_decoder *decoder, const struct perf_event_attr *attributes, bool tells_waits);
void decoder_add_id(struct perf_decoder *decoder, uint64_t id, uint32_t layout);
void decoder_free(struct perf_decoder *decoder);

/* The registers that a walk can use, as sample_regs_user. */
uint64_t perf_user_registers(void);

/*
 * The record has the size that its header gives, at least a header's, and the event points into it. The event's origin
 * is the perf event's id. A record that tells nothing of use gives EVENT_NONE. False for a damaged one.
 */
bool decode_record(struct perf_decoder *decoder, const uint8_t *record, struct event *event);

#endif
