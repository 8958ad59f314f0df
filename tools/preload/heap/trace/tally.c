#include "preload/heap/trace/tally.h"

#include "preload/heap/trace/allocator.h"
#include "preload/heap/trace/tracer.h"

/* glibc 2.32 and later. */
extern char __libc_single_threaded __attribute__((weak));

static inline bool is_alone(void)
{
	return &__libc_single_threaded && __libc_single_threaded;
}

static inline int64_t peek(const _Atomic int64_t *counter)
{
	return atomic_load_explicit(counter, memory_order_relaxed);
}

static inline void add(_Atomic int64_t *counter, int64_t change, bool alone)
{
	if (alone)
		atomic_store_explicit(counter, peek(counter) + change, memory_order_relaxed);
	else
		atomic_fetch_add_explicit(counter, change, memory_order_relaxed);
}

/* Takes `wanted` bytes of a lane's credit, or all of it, and perhaps half of the rest too. Gives what it took. */
static inline int64_t take_credit(struct lane *lane, int64_t wanted, bool share_rest, bool alone)
{
	int64_t credit = peek(&lane->credit);

	while (credit) {
		const int64_t taken = credit <= wanted ? credit : wanted + (share_rest ? (credit - wanted) / 2 : 0);

		if (alone) {
			add(&lane->credit, -taken, true);
			return taken;
		}
		if (atomic_compare_exchange_weak_explicit(&lane->credit, &credit, credit - taken, memory_order_relaxed,
							  memory_order_relaxed))
			return taken;
	}
	return 0;
}

/* A total that every thread changed would be as bad as a lock. Other lanes matter only when this one runs out. */
static inline bool passes_peak(int64_t size, bool alone)
{
	struct process *const process = tracer.process;
	struct lane *const own = &process->lanes[this_thread.lane];
	int64_t owed = size - take_credit(own, size, false, alone);

	if (!owed)
		return false;

	const uint32_t threads = atomic_load_explicit(&process->threads_seen, memory_order_relaxed);

	for (uint32_t i = 0; i < threads && i < LANE_COUNT && owed > 0; i++)
		owed -= take_credit(&process->lanes[i], owed, true, alone);
	if (owed < 0)
		add(&own->credit, -owed, alone);
	return owed > 0;
}

static inline uint64_t current_phase(void)
{
	return atomic_load_explicit(&tracer.figures->phase, memory_order_relaxed);
}

static inline uint64_t enter_phase(bool at_peak, bool alone)
{
	uint64_t phase = current_phase();

	if (phase % 2 == at_peak)
		return phase;
	if (alone)
		atomic_store_explicit(&tracer.figures->phase, phase + 1, memory_order_relaxed);
	else if (!atomic_compare_exchange_strong(&tracer.figures->phase, &phase, phase + 1))
		return phase;
	return phase + 1;
}

/* A new peak copies nothing: each site saves its own share when it first changes afterwards. */
static inline void change_live(struct site *site, uint64_t phase, int64_t blocks, int64_t bytes, bool alone)
{
	uint64_t last = atomic_load_explicit(&site->phase, memory_order_acquire);

	if (last < phase) {
		const int64_t old_blocks = peek(&site->live.blocks), old_bytes = peek(&site->live.bytes);

		/* Of threads that race, the winner has read them before any has changed them. */
		if (alone)
			atomic_store_explicit(&site->phase, phase, memory_order_relaxed);
		if (alone || atomic_compare_exchange_strong(&site->phase, &last, phase)) {
			atomic_store_explicit(&site->before_phase.blocks, old_blocks, memory_order_relaxed);
			atomic_store_explicit(&site->before_phase.bytes, old_bytes, memory_order_relaxed);
		}
	}
	add(&site->live.blocks, blocks, alone);
	add(&site->live.bytes, bytes, alone);
}

void tally_allocation(const void *address, size_t size, uint32_t site_number)
{
	struct site *const site = &tracer.figures->sites[site_number];
	const struct block block = block_of(site_number, size);
	struct block *const slot = block_size(block) == size ? blocks_claim((uintptr_t)address) : NULL;
	const int64_t bytes = (int64_t)size;
	const bool alone = is_alone();

	add(&site->allocated.blocks, 1, alone);
	add(&site->allocated.bytes, bytes, alone);
	if (!slot) {
		tracer.figures->untracked_blocks++;
		return;
	}
	/* The last block here may have gone by a call such as sdallocx(). glibc has none, so spare it the cache miss.
	 */
	if (allocator.is_dedicated && slot->bits)
		tally_free(*slot);
	*slot = block;
	change_live(site, passes_peak(bytes, alone) ? enter_phase(true, alone) : current_phase(), 1, bytes, alone);
}

void tally_free(struct block block)
{
	const int64_t bytes = (int64_t)block_size(block);
	const bool alone = is_alone();

	if (block_site(block) < tracer.first_site)
		return;
	change_live(&tracer.figures->sites[block_site(block)], enter_phase(false, alone), -1, -bytes, alone);
	add(&tracer.process->lanes[this_thread.lane].credit, bytes, alone);
}
