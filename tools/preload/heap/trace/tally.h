/*
 * Adds each allocation and each free to its site, and keeps what every site held at the peak. It is all inline, since
 * it runs at every call of the allocator.
 */
#ifndef FUW_PRELOAD_HEAP_TRACE_TALLY_H
#define FUW_PRELOAD_HEAP_TRACE_TALLY_H

#include "preload/heap/trace/tracer.h"

#include <sys/single_threaded.h>

/* A lane's credit is hidden from other processes, so their peak may be missed by this much. */
enum { MOST_LANE_CREDIT = 64 << 10 };

/* Tables that were compiled in the background are taken up after this many allocations of a site. */
enum { TABLE_POLL_PERIOD = 4096 };

/* Such a thread needs no atomic operations on its process's figures. */
ALWAYS_INLINE bool is_alone(void)
{
	return __libc_single_threaded;
}

#define PEEK(atomic) atomic_load_explicit(atomic, memory_order_relaxed)
#define POKE(atomic, value) atomic_store_explicit(atomic, value, memory_order_relaxed)
#define ADD(atomic, change, alone)                       \
	((alone) ? POKE(atomic, PEEK(atomic) + (change)) \
		 : (void)atomic_fetch_add_explicit(atomic, change, memory_order_relaxed))

/* Looks beyond this thread's lane. Gives whether there was too little. */
__attribute__((visibility("hidden"))) bool tally_lacks_credit(int64_t bytes);
__attribute__((visibility("hidden"))) void tally_pool_credit(void);

ALWAYS_INLINE _Atomic int64_t *own_credit(void)
{
	return &tracer.figures->lanes[this_thread.lane].credit;
}

ALWAYS_INLINE bool passes_peak(int64_t bytes, bool alone)
{
	_Atomic int64_t *const credit = own_credit();
	int64_t present = PEEK(credit);

	if (alone && LIKELY(present >= bytes)) {
		POKE(credit, present - bytes);
		return false;
	}
	if (!alone && present >= bytes && atomic_compare_exchange_strong(credit, &present, present - bytes))
		return false;
	if (alone && !PEEK(&tracer.ledger->pool) && PEEK(&tracer.process->threads_seen) == 1) {
		POKE(credit, 0);
		return true;
	}
	return tally_lacks_credit(bytes);
}

ALWAYS_INLINE uint64_t enter_phase(bool at_peak, bool alone)
{
	struct ledger *const ledger = tracer.ledger;
	const uint64_t phase = PEEK(&ledger->phase);

	if (LIKELY(phase % 2 == at_peak))
		return phase;
	if (!alone || PEEK(&ledger->process_count) > 1)
		return ledger_enter(ledger, at_peak);
	POKE(&ledger->phase, phase + 1);
	return phase + 1;
}

/* A new peak copies nothing: each site saves its own share when it first changes afterwards. */
ALWAYS_INLINE void change_live(struct site *site, uint64_t phase, struct amount change, bool alone)
{
	uint64_t last = atomic_load_explicit(&site->phase, memory_order_acquire);

	if (UNLIKELY(last < phase)) {
		const uint32_t old_blocks = PEEK(&site->live_blocks);
		const int64_t old_bytes = PEEK(&site->live_bytes);

		/* Of threads that race, the winner has read them before any has changed them. */
		if (alone)
			POKE(&site->phase, phase);
		if (alone || atomic_compare_exchange_strong(&site->phase, &last, phase)) {
			POKE(&site->blocks_before_phase, old_blocks);
			POKE(&site->bytes_before_phase, old_bytes);
		}
	}
	ADD(&site->live_blocks, (uint32_t)change.blocks, alone);
	ADD(&site->live_bytes, change.bytes, alone);
}

ALWAYS_INLINE void add_to_tally(struct running_sum *tally, struct amount amount, bool alone)
{
	ADD(&tally->blocks, amount.blocks, alone);
	ADD(&tally->bytes, amount.bytes, alone);
}

ALWAYS_INLINE void add_allocation(struct site *site, struct amount amount, bool alone)
{
	const uint64_t phase =
		UNLIKELY(passes_peak(amount.bytes, alone)) ? enter_phase(true, alone) : PEEK(&tracer.ledger->phase);
	const bool must_poll = PEEK(&site->allocated.blocks) % TABLE_POLL_PERIOD == TABLE_POLL_PERIOD - 1;

	add_to_tally(&site->allocated, amount, alone);
	change_live(site, phase, amount, alone);
	if (UNLIKELY(must_poll))
		live_poll_tables();
}

/* Here and in tally_free(), each kind of process gets straight code of its own. */
ALWAYS_INLINE void tally_allocation(uint32_t site_number, struct amount amount)
{
	if (is_alone())
		add_allocation(tracer_site(site_number), amount, true);
	else
		add_allocation(tracer_site(site_number), amount, false);
}

/* For a block whose free we will not recognise. */
static inline void tally_unfollowed(uint32_t site_number, struct amount amount, _Atomic uint64_t *count)
{
	add_to_tally(&tracer_site(site_number)->allocated, amount, false);
	++*count;
}

ALWAYS_INLINE void add_free(struct site *site, struct amount amount, bool is_short_lived, bool alone)
{
	_Atomic int64_t *const credit = own_credit();
	const int64_t mask = -(int64_t)is_short_lived;

	/* A branch on this is hard to predict, and costs more than two plain additions. */
	if (alone || is_short_lived)
		add_to_tally(&site->short_lived, (struct amount){amount.blocks & mask, amount.bytes & mask}, alone);
	change_live(site, enter_phase(false, alone), (struct amount){-amount.blocks, -amount.bytes}, alone);
	ADD(credit, amount.bytes, alone);
	if (UNLIKELY(PEEK(credit) > MOST_LANE_CREDIT))
		tally_pool_credit();
}

ALWAYS_INLINE void tally_free(uint32_t site_number, struct amount amount, bool is_short_lived)
{
	if (UNLIKELY(site_number < tracer.first_site))
		return;
	if (is_alone())
		add_free(tracer_site(site_number), amount, is_short_lived, true);
	else
		add_free(tracer_site(site_number), amount, is_short_lived, false);
}

#endif
