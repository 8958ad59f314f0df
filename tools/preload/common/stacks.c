/* Stores stacks as modules and link-time addresses, which keep their meaning after dlclose. All is signal-safe. */
#include "preload/common/private.h"

/* Where a module was loaded. Only the generation changes once it is published. */
struct placement {
	uintptr_t start, end, bias;
	uint32_t module;
	_Atomic uint32_t generation; /* one more than the last in which it was seen there; 0 until published */
};

enum { MAX_PLACEMENTS = 2048, RECENT_SLOTS = 2048, GRANULE_BITS = 14 };

_Atomic uint32_t live_generation;
static struct placement placements[MAX_PLACEMENTS];
static _Atomic uint32_t placements_taken;
static _Atomic uint16_t recent[RECENT_SLOTS];

static uint64_t word_for(uint32_t module, uint64_t address)
{
	return (uint64_t)module << ADDRESS_BITS | (address & ((UINT64_C(1) << ADDRESS_BITS) - 1));
}

static bool holds(const struct placement *placement, uintptr_t address, uint32_t generation)
{
	/* Pairs with the stores in remember(). */
	return atomic_load_explicit(&placement->generation, memory_order_acquire) == generation &&
	       address - placement->start < placement->end - placement->start;
}

/* Gives the position of the placement. Without room, every frame in this module is looked up afresh. */
static uint32_t remember(const struct fuw_module *module, uint32_t number, uint32_t generation)
{
	const uint32_t taken = placements_taken, count = taken < MAX_PLACEMENTS ? taken : MAX_PLACEMENTS;

	for (uint32_t at = 0; at < count; at++)
		if (placements[at].generation && placements[at].module == number &&
		    placements[at].start == module->start && placements[at].end == module->end) {
			placements[at].generation = generation;
			return at;
		}

	const uint32_t at = count < MAX_PLACEMENTS ? placements_taken++ : count;

	if (at >= MAX_PLACEMENTS)
		return 0;
	placements[at].start = module->start;
	placements[at].end = module->end;
	placements[at].bias = module->bias;
	placements[at].module = number;
	placements[at].generation = generation;
	return at;
}

void live_note_load(const struct fuw_module *module)
{
	const uint32_t count = placements_taken, generation = live_generation + 1;
	bool is_reused = count >= MAX_PLACEMENTS;

	for (uint32_t at = 0; at < count && !is_reused; at++)
		is_reused = placements[at].generation == generation && placements[at].start < module->end &&
			    module->start < placements[at].end;
	if (is_reused)
		live_generation++;
}

static __attribute__((noinline)) uint64_t look_up(uintptr_t address, uint32_t generation, _Atomic uint16_t *slot)
{
	struct fuw_module module = {.size = sizeof module};
	/* Generated code that has no name of its own may get one from a perf map, by its real address. */
	const bool is_named =
		fuw_module_find((const void *)address, &module) == 0 && (module.path || *module.code_name);
	const uint32_t number = is_named ? live_module(&module) : 0;

	/* Registered code can go without a new generation. */
	if (number && module.path)
		atomic_store_explicit(slot, (uint16_t)remember(&module, number, generation), memory_order_relaxed);
	return word_for(number, number ? address - module.bias : address);
}

static inline uint64_t word_at(uintptr_t address, uint32_t generation)
{
	_Atomic uint16_t *slot = &recent[(address >> GRANULE_BITS) * UINT64_C(0x9e3779b97f4a7c15) >> 53];
	const struct placement *placement = &placements[atomic_load_explicit(slot, memory_order_relaxed)];

	_Static_assert(RECENT_SLOTS == 1 << (64 - 53), "the hash gives a slot");
	return holds(placement, address, generation) ? word_for(placement->module, address - placement->bias)
						     : look_up(address, generation, slot);
}

/* Another process of the family may have added it beyond our view. NULL when it cannot be mapped. */
static inline struct stored_stack *stack_at(uint32_t id)
{
	struct stored_stacks *const stacks = shared_reach(&live_stack_memory, stacks_size((size_t)id + 1));

	return stacks ? &stacks->at[id] : NULL;
}

/* Nothing links to it yet. If it loses a race, that is all that is lost. Gives 0 when there is no room. */
static uint32_t add_stack(uint32_t caller, uint64_t frame)
{
	struct stored_stacks *const stacks = shared_reach(&live_stack_memory, 0);
	const uint32_t id = stacks->taken < LIVE_MAX_STACKS ? stacks->taken++ + EMPTY_STACK + 1 : LIVE_MAX_STACKS;
	struct stored_stack *const stack = id < LIVE_MAX_STACKS ? stack_at(id) : NULL;

	if (!stack)
		return 0;
	stack->frame = frame;
	stack->caller = caller;
	return id;
}

static uint32_t extend(uint32_t caller, uint64_t frame)
{
	_Atomic uint32_t *link = &stack_at(caller)->callees;
	uint32_t mine = 0;

	for (uint64_t hash = frame * UINT64_C(0x9e3779b97f4a7c15);; hash <<= 1) {
		uint32_t id = *link;

		if (!id && !mine && !(mine = add_stack(caller, frame)))
			return 0;
		if (!id && atomic_compare_exchange_strong(link, &id, mine))
			return mine;

		struct stored_stack *const stack = stack_at(id);

		if (!stack || stack->frame == frame)
			return stack ? id : 0;
		link = &stack->siblings[hash >> 63];
	}
}

uint32_t live_stack(void *const *pcs, size_t count, uint32_t *hints)
{
	if (!live_store || !count)
		return 0;

	const uint32_t generation = live_generation + 1;
	uint32_t id = EMPTY_STACK;

	for (size_t depth = 0; depth < count && id; depth++) {
		const uint64_t frame = word_at((uintptr_t)pcs[count - 1 - depth] - 1, generation);
		const uint32_t hint = hints ? hints[depth] : 0;
		const struct stored_stack *const hinted = hint ? stack_at(hint) : NULL;

		id = hinted && hinted->frame == frame && hinted->caller == id ? hint : extend(id, frame);
		if (hints)
			hints[depth] = id;
	}
	if (!id)
		live_store->out_of_stacks = true;
	return id;
}
