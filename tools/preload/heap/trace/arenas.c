/* jemalloc and its like get their memory from mmap(), as the program does: the caller tells them apart. */
#include "preload/heap/trace/arenas.h"

#include "preload/heap/own_memory.h"
#include "preload/heap/trace/blocks.h"
#include "preload/heap/trace/tracer.h"

#include <errno.h>

enum { REGION_BITS = 36, REGION_WORDS = (UINT64_C(1) << REGION_BITS) / PAGE_BYTES / 64 };

/* Each has a bit for each page. */
static void *_Atomic regions[1 << (ADDRESS_BITS - REGION_BITS)];

void arenas_mark(struct range range, bool is_arena)
{
	const uint64_t end = (range.end + PAGE_BYTES - 1) / PAGE_BYTES;

	if (range.end >> ADDRESS_BITS)
		return;
	for (uint64_t page = range.start / PAGE_BYTES; page < end; page = (page | 63) + 1) {
		void *_Atomic *const link = &regions[page / 64 / REGION_WORDS];
		_Atomic uint64_t *const words = is_arena ? own_map_once(link, REGION_WORDS * sizeof *words) : *link;
		const uint64_t bits = (end - page < 64 ? (UINT64_C(1) << (end - page)) - 1 : UINT64_MAX) << page % 64;

		if (words && is_arena)
			words[page / 64 % REGION_WORDS] |= bits;
		else if (words && words[page / 64 % REGION_WORDS] & bits)
			words[page / 64 % REGION_WORDS] &= ~bits;
		else if (!words)
			page |= 64 * REGION_WORDS - 1;
	}
}

bool arenas_hold(uint64_t address)
{
	const _Atomic uint64_t *const words = address >> ADDRESS_BITS ? NULL : regions[address >> REGION_BITS];
	const uint64_t page = address / PAGE_BYTES;

	return words && words[page / 64 % REGION_WORDS] >> page % 64 & 1;
}

static int64_t with_errno(int64_t result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

__attribute__((visibility("default"))) void *mmap(void *address, size_t size, int protection, int flags, int fd,
						  off_t offset)
{
	if (!allocator_is_found())
		return (void *)with_errno(RAW_SYSCALL(SYS_mmap, address, size, protection, flags, fd, offset));

	void *const start = allocator.mmap(address, size, protection, flags, fd, offset);
	const bool is_arena = range_holds(allocator.module, (uintptr_t)__builtin_return_address(0)) &&
			      (allocator.is_dedicated || this_thread.busy);

	if (start != MAP_FAILED)
		arenas_mark((struct range){(uintptr_t)start, (uintptr_t)start + size}, is_arena);
	return start;
}

__attribute__((visibility("default"), alias("mmap"))) __typeof__(mmap) mmap64;

__attribute__((visibility("default"))) int munmap(void *address, size_t size)
{
	if (!allocator_is_found())
		return (int)with_errno(RAW_SYSCALL(SYS_munmap, address, size));
	arenas_mark((struct range){(uintptr_t)address, (uintptr_t)address + size}, false);
	return allocator.munmap(address, size);
}
