/*
 * Runs a function with x86-64's trap flag set, so that a signal arrives before every instruction, and checks both
 * kinds of trace at each. The true stack comes from watching call instructions run, not from unwind data.
 */
#ifndef SCENARIOS_STEP_H
#define SCENARIOS_STEP_H

#include "tests/scenarios/harness/harness.h"

struct stepping {
	bool (*observe)(const char *pc);	       /* optional: sees every pc, and says whether to check there */
	bool (*also_right)(const struct trace *trace); /* optional: knows of a second right answer */
	bool at_full_speed; /* stops stepping at once: warms caches with the very stack that is stepped later */
};

/* Gives the number of instructions run. */
size_t step_through(void (*body)(void), struct stepping how);

/* An also_right for jumps out of several frames: the trace has at least the callers of step_through(). */
bool keeps_outer_frames(const struct trace *trace);

/* Hand-written code with correct but unusual rules. */
void unusual_rules(void);

#endif
