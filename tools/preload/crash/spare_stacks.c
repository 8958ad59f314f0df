/*
 * A thread whose stack has overflowed needs another for the crash handler. These are cut from a few mappings, each a
 * quarter of the size of all before it, and the program does not see them.
 */
#include "preload/crash/crash.h"

#include "core/arch/syscall.h"
#include "self/space/auxv.h"

#include <stdatomic.h>

/* The program's handlers with SA_ONSTACK come to run here too, and expect some of the room of the thread's stack. */
enum { SMALL_SIZE = 64 << 10, LARGE_SIZE = 512 << 10, LARGE_THREAD_STACK = 4 << 20 };

enum { SLOTS = 1 << 17, SLABS = 56 };

/* MADV_GUARD_INSTALL, of Linux 6.13, makes a guard page that is no mapping. */
enum { INSTALL_GUARD = 102 };

static struct stack_pool {
	_Atomic uint64_t used[SLOTS / 64];
	char *_Atomic slabs[SLABS];
} pools[2];

static STATIC_TLS struct spare_stack own;

/* Each stack lies above a page of its own, which may be as large as a small stack. */
static size_t guard_size(void)
{
	return read_auxv(AT_PAGESZ);
}

static char *map_slab(size_t count, size_t size)
{
	/* In these steps, mlockall(MCL_FUTURE) does not fill it. */
	const int64_t start = RAW_SYSCALL(SYS_mmap, 0, count * size, PROT_NONE,
					  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (start < 0)
		return NULL;
	RAW_SYSCALL(SYS_munlock, start, count * size);
	if (RAW_SYSCALL(SYS_mprotect, start, count * size, PROT_READ | PROT_WRITE) != 0) {
		raw_unmap((void *)start, count * size);
		return NULL;
	}
	for (size_t i = 0;
	     i < count && RAW_SYSCALL(SYS_madvise, (uint64_t)start + i * size, guard_size(), INSTALL_GUARD) == 0; i++)
		continue;
	return (char *)start;
}

static char *start_of(struct stack_pool *pool, uint32_t slot, size_t size)
{
	size_t slab = 0, first = 0, count = 1;

	for (; slot >= first + count; slab++) {
		first += count;
		count = 1 + first / 4;
	}

	char *start = pool->slabs[slab], *other = NULL;

	if (!start && (start = map_slab(count, size)) &&
	    !atomic_compare_exchange_strong(&pool->slabs[slab], &other, start)) {
		raw_unmap(start, count * size);
		start = other;
	}
	return start ? start + (slot - first) * size + guard_size() : NULL;
}

static uint32_t take_slot(struct stack_pool *pool)
{
	for (uint32_t word = 0; word < SLOTS / 64; word++)
		for (uint64_t used = pool->used[word]; ~used;)
			if (atomic_compare_exchange_weak(&pool->used[word], &used, used | (used + 1)))
				return word * 64 + (uint32_t)__builtin_ctzll(~used);
	return SLOTS;
}

struct spare_stack spare_stack_take(size_t thread_stack_size)
{
	const bool is_large = thread_stack_size >= LARGE_THREAD_STACK;
	const uint32_t size = is_large ? LARGE_SIZE : SMALL_SIZE, slot = take_slot(&pools[is_large]);
	const struct spare_stack stack = {slot < SLOTS ? start_of(&pools[is_large], slot, guard_size() + size) : NULL,
					  size, slot};

	if (!stack.start && slot < SLOTS)
		spare_stack_give_back(stack);
	return stack;
}

void spare_stack_give_back(struct spare_stack stack)
{
	pools[stack.size > SMALL_SIZE].used[stack.slot / 64] &= ~(UINT64_C(1) << stack.slot % 64);
}

static stack_t current_stack(void)
{
	stack_t current = {0};

	RAW_SYSCALL(SYS_sigaltstack, NULL, &current);
	return current;
}

void spare_stack_use(struct spare_stack stack)
{
	own = stack;
	if (own.start && current_stack().ss_flags & SS_DISABLE)
		RAW_SYSCALL(SYS_sigaltstack, (&(stack_t){.ss_sp = own.start, .ss_size = own.size}), NULL);
}

void spare_stack_leave(void)
{
	static const stack_t none = {.ss_flags = SS_DISABLE};
	const struct spare_stack stack = own;

	own.start = NULL;
	if (stack.start && (current_stack().ss_sp != stack.start || RAW_SYSCALL(SYS_sigaltstack, &none, NULL) == 0))
		spare_stack_give_back(stack);
}

FUW_API int sigaltstack(const stack_t *stack, stack_t *old)
{
	const int result = originals()->sigaltstack(stack, old);

	if (result == 0 && old && own.start && old->ss_sp == own.start)
		*old = (stack_t){.ss_flags = SS_DISABLE};
	if (result == 0 && stack)
		spare_stack_use(own);
	return result;
}
