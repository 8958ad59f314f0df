/* Turns the stack of an event, in whatever form it came, into a stack of the recording. */
#ifndef FUW_SOURCES_CONVERT_STACKS_H
#define FUW_SOURCES_CONVERT_STACKS_H

#include "sources/convert/joints.h"
#include "sources/convert/kernel.h"
#include "sources/event.h"

/* A cut sample is held back for this many more cut ones, since a later sample may have its joint. */
enum { HELD_SAMPLES = 256 };

struct held_sample {
	struct sample_event sample;
	uint32_t *frames; /* innermost first, from the kernel's on; NULL in a free place */
	uint64_t *keys;	  /* of the program's frames */
	uint64_t large_frame_key;
	size_t kernel_count, user_count;
};

struct stack_maker {
	struct recording *recording;
	struct kernel_names kernel;
	bool reads_memory;
	uint64_t cut_count; /* until the first, no joints are kept */
	struct joints *joints;
	struct deep_trace walk;
	uint64_t keys[RECORDING_MAX_DEPTH];
	struct held_sample held[HELD_SAMPLES];
	size_t held_count;
	unsigned since_joining; /* samples since the held ones were last tried */
};

void stack_maker_init(struct stack_maker *maker, struct recording *recording, size_t depth, bool reads_memory);
void stack_maker_free(struct stack_maker *maker);

/* Walks a copy, and gives why it stopped. Call it before either of the next two. The target may be NULL. */
enum fuw_stop stack_maker_walk(struct stack_maker *maker, struct target *target, const struct event_stack *stack);

/* Sets the stack, stop and flags of a sample whose thread is set. */
void stack_maker_describe(struct stack_maker *maker, struct target *target, const struct event_stack *stack,
			  struct sample_event *sample);

/* Does the same, and adds the sample to the recording, now or by stack_maker_flush(). */
void stack_maker_record(struct stack_maker *maker, struct target *target, const struct event_stack *stack,
			struct sample_event sample);
void stack_maker_flush(struct stack_maker *maker);

#endif
