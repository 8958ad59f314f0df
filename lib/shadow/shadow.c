/* Makes and frees each thread's records. */
#include "shadow/shadow.h"

#include "core/arch/syscall.h"

#include <pthread.h>
#include <signal.h>

__thread struct shadow fuw_shadow;

static pthread_key_t key;
static bool has_key;

static void destroy(void *records)
{
	/* An owner that no stack pointer is above keeps later destructors and handlers away. */
	fuw_shadow.owner = UINT64_MAX;
	atomic_signal_fence(memory_order_seq_cst);
	raw_unmap(records, SHADOW_CAPACITY * sizeof(struct record));
}

/* Early, so that it is one of the 32 keys that glibc can set without allocating. */
__attribute__((constructor(101))) static void make_key(void)
{
	has_key = pthread_key_create(&key, destroy) == 0;
}

bool fuw_shadow_create(void)
{
	if (!has_key || fuw_shadow.is_off)
		return false;
	fuw_shadow.records = raw_map(SHADOW_CAPACITY * sizeof(struct record));
	fuw_shadow.is_off = !fuw_shadow.records;
	if (fuw_shadow.records)
		pthread_setspecific(key, fuw_shadow.records);
	return fuw_shadow.records;
}

bool fuw_shadow_take_over(uint64_t sp)
{
	stack_t signal_stack = {0};

	/* A handler runs below what it interrupts, unless it has a stack of its own. */
	if (sp < fuw_shadow.owner)
		return false;
	RAW_SYSCALL(SYS_sigaltstack, NULL, &signal_stack);
	if (signal_stack.ss_flags & SS_ONSTACK)
		return false;
	/* Functions that were entered meanwhile have not dropped the records of their earlier calls. */
	if (!shadow_drop_below(fuw_shadow.owner))
		shadow_cut(0);
	return true;
}
