#include "preload/heap/trace/calls.h"

#include "core/base/sleep.h"
#include "preload/heap/search/terminate.h"

/* The command may have died while it searched. */
enum { SEARCH_PATIENCE_MS = 2000 };

/* Of a larger block, the program may never use the rest. */
enum { MOST_ERASED_BYTES = 64 << 10 };

/* Text and the patterns of debugging allocators stay, and so does a page that was never written. */
void erase_stale_pointers(void *block, size_t from, size_t size)
{
	uint64_t *const words = block;
	const size_t end = size < from + MOST_ERASED_BYTES ? size : from + MOST_ERASED_BYTES;

	for (size_t i = round_up(from, sizeof *words) / sizeof *words; i < end / sizeof *words; i++)
		if (words[i] && !(without_tag(words[i]) >> ADDRESS_BITS))
			words[i] = 0;
}

static void record_sample(uint64_t address, struct heap_block block)
{
	const struct amount amount = sampling_estimate(block.size);

	this_thread.countdown_after_last = this_thread.countdown;
	if (samples_add(address, (struct sample){block.site, amount}))
		tally_allocation(block.site, amount);
	else
		tally_unfollowed(block.site, amount, &tracer.figures->blocks_without_memory);
}

static uint32_t *add_slot(uint64_t address)
{
	struct leaf *const leaf = sparse_reach(plane_of(address), address / PAGE_BYTES, sizeof *leaf);

	inventory.leaf_count += leaf != NULL;
	tracer.figures->own_bytes = own_total();
	return leaf ? slot_in(leaf, address) : NULL;
}

void record_any_block(uint64_t address, struct heap_block block, enum allocator_kind kind)
{
	const struct amount amount = {1, (int64_t)block.size};

	if (tracer.sample_bytes) {
		record_sample(address, block);
		return;
	}
	if (!can_have_slot(address) || block.size >> 2 * SITE_BITS) {
		tally_unfollowed(block.site, amount, &tracer.figures->blocks_without_slot);
		return;
	}

	uint32_t *slot = blocks_slot(address);

	if (!slot && !(slot = add_slot(address))) {
		tally_unfollowed(block.site, amount, &tracer.figures->blocks_without_memory);
		return;
	}

	/* The last block here may have gone by a call that we do not know. */
	const struct heap_block stale = slot_read(slot);

	if (stale.site)
		tally_free(stale.site, (struct amount){1, (int64_t)stale.size}, false);
	allocator_note_pages(kind, address, block.size);
	slot_write(slot, block);
	tally_allocation(block.site, amount);
}

/* Every allocation moves the countdown. Without --sample, both stay 0. */
static bool was_last(uint64_t address)
{
	return this_thread.last_block == ~address && this_thread.countdown == this_thread.countdown_after_last;
}

void note_sampled_free(uint64_t address)
{
	const struct sample sample = samples_remove(address);

	if (sample.site)
		tally_free(sample.site, sample.amount, was_last(address));
}

/* The search waits for a moment when no thread is moving a block. This makes sure that one comes. */
static void await_search(void)
{
	for (uint32_t waited = 0; PEEK(&tracer.process->is_searching) || PEEK(&tracer.ledger->is_searching); waited++) {
		if (waited >= SEARCH_PATIENCE_MS && !tracer.process->is_searching)
			tracer.ledger->is_searching = false;
		sleep_ns(NS_PER_MS);
	}
}

struct block_move begin_move(const void *old)
{
	struct block_move move = {.address = (uintptr_t)old, .is_short_lived = was_last((uintptr_t)old)};

	if (!old || !tracer_is_ready())
		return move;
	if (tracer.sample_bytes) {
		move.taken = samples_remove(move.address);
		return move;
	}
	if (!this_thread.is_moving) {
		await_search();
		move.holds_search = this_thread.is_moving = true;
		atomic_signal_fence(memory_order_seq_cst);
	}

	const struct heap_block block = slot_take(blocks_slot(move.address));

	move.taken = (struct sample){block.site, {1, (int64_t)block.size}};
	return move;
}

void end_move(const struct block_move *move, bool is_gone, struct allocator_call call, void *block)
{
	const struct sample taken = move->taken;

	if (taken.site && taken.site < tracer.first_site && move->address == (uintptr_t)block)
		inventory.has_adopted_block = true;
	if (taken.site && is_gone)
		tally_free(taken.site, taken.amount, move->is_short_lived);
	else if (taken.site && tracer.sample_bytes)
		samples_add(move->address, taken);
	else if (taken.site)
		slot_write(blocks_slot(move->address), (struct heap_block){(uint64_t)taken.amount.bytes, taken.site});
	if (call.entry && block)
		record_block(block, call, !move->address);
	this_thread.busy--;
	if (!move->holds_search)
		return;
	atomic_signal_fence(memory_order_seq_cst);
	this_thread.is_moving = false;
	atomic_signal_fence(memory_order_seq_cst);
	if (this_thread.must_terminate)
		terminate_again();
}
