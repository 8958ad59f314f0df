/* Exits 0 when its module's embedded table is in use and gives the calls that really ran. */
#include <fastunwind.h>
#include <stdio.h>

int probe(void) __asm__("probe"); /* the same name in C++ */

enum { DEPTH = 3 };
static void *callers[DEPTH];
static volatile int sink;

static __attribute__((noinline)) int innermost(void)
{
	struct fuw_module module;
	void *pcs[DEPTH + 1];

	callers[0] = __builtin_return_address(0);
	if (fuw_backtrace(pcs, DEPTH + 1) != DEPTH + 1)
		return puts("the stack is too short"), 1;
	for (int i = 0; i < DEPTH; i++)
		if (pcs[i + 1] != callers[i])
			return printf("frame %d is %p, not %p\n", i + 1, pcs[i + 1], callers[i]), 1;
	__builtin_memset(&module, 0, sizeof module);
	module.size = sizeof module;
	if (fuw_module_find(pcs[0], &module) != 0 || module.table_state != FUW_TABLE_EMBEDDED)
		return puts(fuw_table_state_name(module.table_state)), 1;
	return 0;
}

static __attribute__((noinline)) int with_large_frame(void)
{
	volatile char buffer[5000];

	callers[1] = __builtin_return_address(0);
	buffer[sink] = 0;
	return innermost() + buffer[sink];
}

/* Identical code for the linker to fold, and unused code for it to drop. */
__attribute__((noinline)) int twin_a(int n)
{
	return n * sink;
}

__attribute__((noinline)) int twin_b(int n)
{
	return n * sink;
}

int unused(void)
{
	return puts("unused");
}

/* Its alignment makes the sections of code move by different distances in the second link. */
__attribute__((noinline, aligned(256))) int probe(void)
{
	callers[2] = __builtin_return_address(0);
	return with_large_frame() + twin_a(1) + twin_b(2);
}

int main(void)
{
	return probe() + sink;
}
