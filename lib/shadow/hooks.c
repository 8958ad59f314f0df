/* What -finstrument-functions calls. They only push and pop: ids are worked out when somebody asks. */
#include "shadow/shadow.h"

static inline void push(const struct record *record)
{
	if (__builtin_expect(!fuw_shadow.records, 0) && !fuw_shadow_create())
		return;

	uint32_t count = fuw_shadow.count;
	struct record *const end = fuw_shadow.records + count;

	if (count && end[-1].sp == record->sp) {
		if (end[-1].return_address == record->return_address && end[-1].pc != record->pc) {
			end[-1].inlined++;
			return;
		}
		shadow_cut(--count);
	}
	if (count == SHADOW_CAPACITY) {
		fuw_shadow.overflow++;
		return;
	}
	fuw_shadow.records[count] = *record;
	atomic_signal_fence(memory_order_seq_cst);
	fuw_shadow.count = count + 1;
}

void fuw_shadow_enter(const void *function, uint64_t return_address, const struct entry *entry)
{
	const struct record record = record_of(entry, return_address);

	(void)function;
	if (!shadow_take(record.sp))
		return;
	if (shadow_drop_below(record.sp))
		push(&record);
	shadow_release();
}

static inline void pop(uint64_t return_address)
{
	struct record *const top = &fuw_shadow.records[fuw_shadow.count - 1];

	if (fuw_shadow.overflow)
		fuw_shadow.overflow--;
	else if (top->return_address == return_address && top->inlined)
		top->inlined--;
	else if (top->return_address == return_address)
		fuw_shadow.count--;
}

/* The stack pointer says little here: alloca lowers it, and a function may end by jumping to this hook. */
void fuw_shadow_exit(const void *function, uint64_t return_address, const struct entry *entry)
{
	(void)function;
	if (!shadow_take((uintptr_t)(entry + 1)))
		return;
	if (fuw_shadow.count)
		pop(return_address);
	shadow_release();
}
