/* The names that reports give to frames, made harmless. Equal names have equal numbers. */
#ifndef FUW_REPORT_LABELS_H
#define FUW_REPORT_LABELS_H

#include "recording/recording.h"

struct labels {
	const struct recording *recording;
	struct recording pool; /* only its strings are used: a label is a position there */
	uint32_t *of_string;   /* 0 until needed */
};

void labels_init(struct labels *labels, const struct recording *recording);
void labels_free(struct labels *labels);

/* For any text, with control characters and bytes that are not UTF-8 written as \xNN. */
uint32_t label_for_text(struct labels *labels, const char *text);
uint32_t label_for_string(struct labels *labels, uint32_t string);

/*
 * Level 0 is the innermost inlined call. A function with no name is its module and its address, but
 * code that has no file is one label, since its addresses tell a reader nothing.
 */
uint32_t label_for_frame(struct labels *labels, const struct recorded_frame *frame, uint32_t level);

static inline uint32_t frame_levels(const struct recorded_frame *frame)
{
	return frame->line_count ? frame->line_count : 1;
}

static inline const char *label_text(const struct labels *labels, uint32_t label)
{
	return labels->pool.strings.at[label];
}

/* What stands in for the empty stack. */
#define NO_STACK_LABEL "[no stack]"
#define KERNEL_LABEL "[kernel]"
#define GENERATED_LABEL "[generated code]"

#endif
