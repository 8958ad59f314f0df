/* A walk that stops after some frames and goes on later, for our other libraries. As private.h. */
#ifndef FUW_SELF_CAPTURE_BATCH_H
#define FUW_SELF_CAPTURE_BATCH_H

#include "core/arch/context.h"
#include "core/arch/entry.h"
#include "core/arch/host.h"
#include "core/base/compiler.h"
#include "fastunwind.h"

#include <string.h>

/* A frame, with all that a walk needs to go on from it. It points to nothing, so it can be copied. */
struct walk_point {
	uint64_t pc, lowest_descent;
	uint32_t known;
	uint8_t flags; /* enum fuw_frame_flag */
	bool fetch_failed, sp_is_too_low;
	uint64_t value[HOST_REGISTER_COUNT];
};

struct batch {
	void **pcs;
	uintptr_t *sps; /* may be NULL */
	uint8_t *flags; /* may be NULL */
	size_t max, skip;
	bool all_registers; /* follow every register through the CFI, which is far slower */

	size_t count;
	enum fuw_stop stop;
	bool wants_all_registers; /* a rule needed more: ask again with all_registers */
};

/* The pc counts as interrupted; clear the flags if it is a return address. */
static inline void point_at_context(struct walk_point *point, const void *ucontext)
{
	const struct context_layout *const layout = context_layout_for(host_machine());
	const uint64_t context = (uintptr_t)ucontext;

	for (uint32_t i = 0; i < HOST_REGISTER_COUNT; i++)
		point->value[i] = load_word(context + 8 * (uint64_t)layout->registers[i]);
	point->pc = load_word(context + 8 * (uint64_t)layout->pc) & host_pc_mask();
	point->lowest_descent = UINT64_MAX;
	point->known = UINT32_MAX >> (REGISTER_COUNT - HOST_REGISTER_COUNT);
	point->flags = FUW_FRAME_INTERRUPTED;
	point->fetch_failed = load_word(context + 8 * (uint64_t)layout->fault_address) == point->pc;
	point->sp_is_too_low = false;
}

/* The pc counts as a return address. It, sp and the frame pointer are needed. */
static inline void point_at_registers(struct walk_point *point, const struct registers *registers)
{
	memcpy(point->value, registers->value, sizeof point->value);
	point->pc = registers->pc & host_pc_mask();
	point->lowest_descent = UINT64_MAX;
	point->known = registers->known & UINT32_MAX >> (REGISTER_COUNT - HOST_REGISTER_COUNT);
	point->flags = 0;
	point->fetch_failed = point->sp_is_too_low = false;
}

static inline void point_at_entry(struct walk_point *point, const struct entry *entry)
{
	struct registers registers;

	entry_registers(entry, &registers);
	point_at_registers(point, &registers);
}

/* After FUW_STOP_FULL, next is the first frame that was not stored; otherwise it is unchanged. It may be first. */
FUW_API void fuw_private_walk_batch(struct batch *batch, const struct walk_point *first, struct walk_point *next);

/* The same, from a point that has all of its registers. */
static inline void walk_exactly(struct batch *batch, const struct walk_point *first, struct walk_point *next)
{
	fuw_private_walk_batch(batch, first, next);
	if (batch->wants_all_registers) {
		batch->all_registers = true;
		fuw_private_walk_batch(batch, first, next);
	}
}

#endif
