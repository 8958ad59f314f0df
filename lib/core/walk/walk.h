/*
 * The walker: from a frame's registers to its callers, in any address space and for either machine. Signal-safe, if
 * the space's functions are.
 *
 * Embed a struct walk in your own state, call walk_init(), set the registers and the output, and call fuw_walk().
 */
#ifndef FUW_CORE_WALK_WALK_H
#define FUW_CORE_WALK_WALK_H

#include "core/base/compiler.h"
#include "core/cfi/cfi.h"
#include "core/table/table.h"

#include <stdatomic.h>

/* What fuw_walk_find_rule() gives besides the kinds that a table holds. */
enum {
	RULE_NOT_A_FRAME = 16,	/* no call returns here: the stack is damaged */
	RULE_UNKNOWN_CODE = 17, /* outside every module and registered range */
	RULE_KEEPS_FP = 18	/* registered as keeping a frame pointer */
};

/* What is known of the code around an address. */
struct code {
	struct cfi cfi;	     /* frames.size is 0 when there is none */
	struct table table;  /* data is NULL when there is none */
	uint64_t bias;	     /* for the table */
	struct section text; /* the code itself. Where it ends, or if its data is NULL, the space is read. */
	bool keeps_frame_pointer;
	bool is_generated; /* all that is known is that the memory is executable, and no module's */
	/* Where the CFI's memory can be used anew, a result holds only if *version still equals seen_version. */
	const _Atomic uint32_t *version;
	uint32_t seen_version;
};

/* Addresses that can be read with no more ado, at address + shift. */
struct window {
	uint64_t start, size, shift;
};

enum read_purpose { READ_STACK, READ_CODE };

struct walk;

struct space {
	/* Reads a word outside the window. It may move the window. */
	bool (*read_word)(struct walk *walk, uint64_t address, uint64_t *word, enum read_purpose purpose);
	/* Fills in a zeroed code for a lookup address. False when that is in no module's code and not registered. */
	bool (*find_code)(struct walk *walk, uint64_t address, struct code *code);
	/* fuw_walk_find_rule(), or a cache in front of it. A rule depends on the pc and on FUW_FRAME_INTERRUPTED. */
	struct rule (*rule_for)(struct walk *walk);
	/* May be NULL. Whether an address lies on the stack that the thread began on. */
	bool (*is_thread_stack)(struct walk *walk, uint64_t address);
	/* May be NULL. Stores frames and moves on as fuw_walk() would, but faster. True when the walk is complete. */
	bool (*run_ahead)(struct walk *walk);
	/*
	 * Makes the first frame the current one again: its registers, and its frame_flags unless those are 0. The
	 * walker calls it once if a rule needs a register that it has not followed. It has then set count to 0, and
	 * skip to what fuw_walk() was given. Without it, such a walk ends with FUW_STOP_BAD_RULE.
	 */
	void (*rewind)(struct walk *walk);
};

struct walk {
	const struct machine *machine;
	const struct space *space;
	struct window window;
	uint64_t pc_mask; /* clears the signature of a return address */

	void **pcs;
	uintptr_t *sps; /* sps and flags may be NULL */
	uint8_t *flags;
	size_t max, skip, count;

	bool no_fallback;
	bool all_registers;	  /* follow every register through the CFI, which is far slower */
	bool wants_all_registers; /* result, in a space that cannot rewind: a rule needed more */
	bool stack_is_cut; /* set by a space whose copy of the stack was too short: no proof can then be finished */

	/* The current frame. */
	uint8_t frame_flags; /* enum fuw_frame_flag */
	bool fetch_failed;   /* it was interrupted because its pc could not be executed */
	bool sp_is_too_low;  /* a frame record told where its callee's frame is, but not where that ends */
	uint32_t left_over;  /* registers whose values are still those of the last interrupted frame */
	uint64_t lowest_descent;
	struct registers registers;
};

static inline void walk_forget_frames(struct walk *walk)
{
	walk->count = 0;
	walk->wants_all_registers = walk->stack_is_cut = false;
	walk->frame_flags = 0;
	walk->fetch_failed = walk->sp_is_too_low = false;
	walk->left_over = 0;
	walk->lowest_descent = UINT64_MAX;
}

/* Sets all but the registers, without the cost of clearing those. */
static inline void walk_init(struct walk *walk, const struct machine *machine, const struct space *space)
{
	walk->machine = machine;
	walk->space = space;
	walk->window = (struct window){0};
	walk->pc_mask = machine->pc_mask;
	walk->pcs = NULL;
	walk->sps = NULL;
	walk->flags = NULL;
	walk->max = walk->skip = 0;
	walk->no_fallback = walk->all_registers = false;
	walk_forget_frames(walk);
}

/*
 * Stores the current frame and its callers from pcs[count] on, and says why it stopped. Frames that it cannot prove
 * are taken back, so count can fall again after run_ahead has seen it.
 */
enum fuw_stop fuw_walk(struct walk *walk);

/* The current frame's rule: from the table, else from the CFI, and checked against the code. Never a RULE_PLT. */
struct rule fuw_walk_find_rule(struct walk *walk);

/* Makes the frame that a ucontext describes the current one. The words are this process's, and readable. */
void fuw_walk_load_context(struct walk *walk, uint64_t context);

static inline bool walk_is_interrupted(const struct walk *walk)
{
	return walk->frame_flags & FUW_FRAME_INTERRUPTED;
}

/* A noreturn call may be its function's last instruction. */
static inline uint64_t walk_lookup_address(const struct walk *walk)
{
	return walk->registers.pc - !walk_is_interrupted(walk);
}

static inline bool window_holds(const struct window *window, uint64_t address, uint64_t size)
{
	return window->size >= size && address - window->start <= window->size - size;
}

static inline bool walk_read(struct walk *walk, uint64_t address, uint64_t *word)
{
	if (UNLIKELY(!window_holds(&walk->window, address, sizeof *word)))
		return walk->space->read_word(walk, address, word, READ_STACK);
	*word = load_word(address + walk->window.shift);
	return true;
}

#endif
