/*
 * Mappings. jemalloc and its like get their memory as the program does, and the caller tells the two apart. With
 * --mmap, each stretch of the program's own anonymous memory counts as a block, from when it can be accessed.
 */
#include "core/arch/syscall.h"
#include "preload/heap/trace/sites.h"
#include "preload/heap/trace/tally.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The site of a region that is only reserved. It is below that of any process, so the tallies pass it over. */
enum { RESERVED = 0 };

enum lock_state { LOCK_FREE, LOCK_HELD, LOCK_AWAITED };

/* Signals are blocked meanwhile, so that no handler maps memory or jumps away. */
struct hold {
	bool is_held;
	uint64_t old_signals;
};

static bool is_allocators(const void *caller)
{
	return range_holds(allocator.module, (uintptr_t)caller) &&
	       (allocator.is_dedicated || this_thread.busy || tracer.sample_bytes);
}

static struct address_range pages_of(const void *address, size_t size)
{
	return (struct address_range){(uintptr_t)address, (uintptr_t)address + round_up(size, getauxval(AT_PAGESZ))};
}

static struct amount amount_of(struct address_range range, int64_t blocks)
{
	return (struct amount){blocks, (int64_t)(range.end - range.start)};
}

/* Holds nothing unless the call is to be traced. Without --mmap, it does not start the tracer either. */
static struct hold hold_mappings(const void *caller)
{
	const uint64_t all_signals = UINT64_MAX;
	struct hold hold = {false, 0};

	if (this_thread.busy || is_allocators(caller) || (tracer.depth && !tracer.traces_mappings) ||
	    !tracer_is_ready() || !tracer.traces_mappings)
		return hold;

	_Atomic uint32_t *const lock = &tracer.process->mappings_lock;

	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &hold.old_signals, sizeof all_signals);
	this_thread.busy++;
	if (!atomic_compare_exchange_strong(lock, &(uint32_t){LOCK_FREE}, LOCK_HELD))
		while (atomic_exchange(lock, LOCK_AWAITED) != LOCK_FREE)
			RAW_SYSCALL(SYS_futex, lock, FUTEX_WAIT_PRIVATE, LOCK_AWAITED, NULL);
	hold.is_held = true;
	return hold;
}

static void release(const struct hold *hold)
{
	if (!hold->is_held)
		return;
	if (atomic_exchange(&tracer.process->mappings_lock, LOCK_FREE) == LOCK_AWAITED)
		RAW_SYSCALL(SYS_futex, &tracer.process->mappings_lock, FUTEX_WAKE_PRIVATE, 1);
	this_thread.busy--;
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &hold->old_signals, NULL, sizeof hold->old_signals);
}

static void add_region(struct address_range range, uint32_t site)
{
	const bool is_added = regions_add(&tracer.process->mappings, range, site);

	if (site != RESERVED && is_added)
		tally_allocation(site, amount_of(range, 1));
	else if (site != RESERVED)
		tally_unfollowed(site, amount_of(range, 1), &tracer.figures->blocks_without_memory);
}

/* Takes from a region what lies in the range, and gives that. */
static struct address_range cut(struct region *region, struct address_range range)
{
	const struct address_range whole = region->range;
	const uint32_t site = region->site;
	struct address_range gone = {whole.start > range.start ? whole.start : range.start,
				     whole.end < range.end ? whole.end : range.end};
	const struct address_range upper = {gone.end, whole.end};
	int64_t blocks_gone = 0;

	if (whole.start < gone.start) {
		region->range.end = gone.start;
		if (upper.start < upper.end && regions_add(&tracer.process->mappings, upper, site))
			blocks_gone = -1;
		else if (upper.start < upper.end)
			tracer.figures->blocks_without_memory++;
	} else if (upper.start < upper.end) {
		region->range = upper;
	} else {
		regions_remove(&tracer.process->mappings, region);
		blocks_gone = 1;
	}
	tally_free(site, amount_of(gone, blocks_gone), false);
	return gone;
}

static void remove_regions(struct address_range range)
{
	for (struct region *region; (region = regions_first_in(&tracer.process->mappings, range));)
		cut(region, range);
}

static void note_owner(struct address_range range, bool is_arena)
{
	if (is_arena)
		page_set_add(&inventory.arenas, range);
	else
		page_set_remove(&inventory.arenas, range);
}

static int64_t with_errno(int64_t result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

REPLACEMENT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	const void *const caller = __builtin_return_address(0);

	if (!allocator_is_found())
		return (void *)with_errno(RAW_SYSCALL(SYS_mmap, address, size, protection, flags, fd, offset));

	void *const start = allocator.mmap(address, size, protection, flags, fd, offset);

	if (start == MAP_FAILED)
		return start;

	const struct address_range range = pages_of(start, size);
	const struct hold hold = hold_mappings(caller);

	note_owner(range, is_allocators(caller));
	if (hold.is_held) {
		remove_regions(range);
		if (flags & MAP_ANONYMOUS)
			add_region(range, protection == PROT_NONE ? RESERVED : site_of_mapping(caller));
	}
	release(&hold);
	return start;
}

REPLACEMENT __attribute__((alias("mmap"))) __typeof__(mmap) mmap64;

/* The lock is held across this call and the next, or another thread could be given the addresses first. */
REPLACEMENT int munmap(void *address, size_t size)
{
	if (!allocator_is_found())
		return (int)with_errno(RAW_SYSCALL(SYS_munmap, address, size));

	const struct address_range range = pages_of(address, size);
	const struct hold hold = hold_mappings(__builtin_return_address(0));

	if (range.end >> 56 == 0)
		note_owner(range, false);

	const int result = allocator.munmap(address, size);

	if (hold.is_held && result == 0)
		remove_regions(range);
	release(&hold);
	return result;
}

/* Like realloc(), it counts as a free and an allocation. */
static void note_remap(struct address_range from, struct address_range to, int flags, const void *caller)
{
	const struct region *const old = regions_first_in(&tracer.process->mappings, from);
	const bool is_traced = old != NULL, is_reserved = old && old->site == RESERVED;

	if (!(flags & MREMAP_DONTUNMAP))
		remove_regions(from);
	remove_regions(to);
	if (is_traced)
		add_region(to, is_reserved ? RESERVED : site_of_mapping(caller));
}

REPLACEMENT void *mremap(void *address, size_t size, size_t new_size, int flags, ...)
{
	const void *const caller = __builtin_return_address(0);
	va_list rest;

	va_start(rest, flags);

	void *const wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;

	va_end(rest);
	if (!allocator_is_found())
		return (void *)with_errno(RAW_SYSCALL(SYS_mremap, address, size, new_size, flags, wanted));

	const struct hold hold = hold_mappings(caller);
	void *const start = allocator.mremap(address, size, new_size, flags, wanted);

	if (start != MAP_FAILED) {
		note_owner(pages_of(address, size), false);
		note_owner(pages_of(start, new_size), is_allocators(caller));
		if (hold.is_held)
			note_remap(pages_of(address, size), pages_of(start, new_size), flags, caller);
	}
	release(&hold);
	return start;
}

static void use_reserved(struct address_range rest, const void *caller)
{
	for (struct region *region; (region = regions_first_in(&tracer.process->mappings, rest));) {
		const uint64_t end = region->range.end;

		if (region->site == RESERVED)
			add_region(cut(region, rest), site_of_mapping(caller));
		rest.start = end;
	}
}

REPLACEMENT int mprotect(void *address, size_t size, int protection)
{
	const void *const caller = __builtin_return_address(0);

	if (!allocator_is_found())
		return (int)with_errno(RAW_SYSCALL(SYS_mprotect, address, size, protection));

	const int result = allocator.mprotect(address, size, protection);

	if (result == 0 && protection != PROT_NONE) {
		const struct hold hold = hold_mappings(caller);

		if (hold.is_held)
			use_reserved(pages_of(address, size), caller);
		release(&hold);
	}
	return result;
}

/* The rest of the memory below the break is the allocator's. */
static void note_break(uint64_t old, uint64_t new, const void *caller)
{
	if (old < new && !range_holds(allocator.module, (uintptr_t)caller))
		page_set_add(&inventory.program_break, (struct address_range){old, new});
}

REPLACEMENT void *sbrk(intptr_t change)
{
	void *const old = allocator_is_found() ? allocator.sbrk(change) : (void *)with_errno(-ENOMEM);

	if (old != (void *)-1)
		note_break((uintptr_t)old, (uintptr_t)old + (uintptr_t)change, __builtin_return_address(0));
	return old;
}

REPLACEMENT int brk(void *end)
{
	const uint64_t old = (uint64_t)RAW_SYSCALL(SYS_brk, 0);
	const int result = allocator_is_found() ? allocator.brk(end) : (int)with_errno(-ENOMEM);

	if (result == 0)
		note_break(old, (uintptr_t)end, __builtin_return_address(0));
	return result;
}
