/*
 * What a trace cache remembers of stack ids.
 *
 * This has no lock either. Each writing adds a stamp of its own to every word, so a word that another writing left,
 * finished or not, matches nothing.
 */
#ifndef FUW_SELF_CAPTURE_ID_MEMO_H
#define FUW_SELF_CAPTURE_ID_MEMO_H

#include "core/arch/host.h"
#include "core/base/compiler.h"
#include "core/depot/depot.h"

enum { ID_MEMO_FRAMES = 250, REPEAT_CHECKS = 250 };

/* A stack that came twice running, as the slots that its walk read: each is a value, and 16 bits for its place. */
struct repeat {
	_Atomic uint64_t depot; /* 0 while stacks keep changing */
	_Atomic uint64_t entry, id, check_count;
	_Atomic uint64_t least_max, greatest_max; /* the latter is 0 for a complete stack */
	_Atomic uint64_t checks[REPEAT_CHECKS];
};

struct id_memo {
	_Atomic uint64_t writes, depot;
	struct repeat repeat;
	_Atomic uint64_t pcs[ID_MEMO_FRAMES], ids[ID_MEMO_FRAMES]; /* the last stack, outermost first */
};

static inline uint64_t memo_new_stamp(struct id_memo *memo)
{
	return (atomic_fetch_add_explicit(&memo->writes, 1, memory_order_relaxed) + 1) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Or the stamp that the next depot reads would be off by just one. */
static inline uint64_t spread_serial(const struct fuw_depot *depot)
{
	return depot_serial(depot) * UINT64_C(0xd1342543de82ef95);
}

/* Whoever reads this may use the ids, so it must see their nodes. Pairs with memo_stamp(). */
static inline void memo_publish(_Atomic uint64_t *word, const struct fuw_depot *depot, uint64_t stamp)
{
	atomic_store_explicit(word, spread_serial(depot) + stamp, memory_order_release);
}

/* For another depot, this is no writing's stamp. */
static inline uint64_t memo_stamp(const _Atomic uint64_t *word, const struct fuw_depot *depot)
{
	return atomic_load_explicit(word, memory_order_acquire) - spread_serial(depot);
}

static inline uint64_t memo_read(const _Atomic uint64_t *word, uint64_t stamp)
{
	return atomic_load_explicit(word, memory_order_relaxed) - stamp;
}

static inline void memo_write(_Atomic uint64_t *word, uint64_t value, uint64_t stamp)
{
	atomic_store_explicit(word, value + stamp, memory_order_relaxed);
}

/* False for DEPOT_FULL, and for a word with another stamp. */
static inline bool is_id(uint64_t value)
{
	return value - 1 < DEPOT_WHOLE;
}

/* The id, if every slot holds what it held: then a walk would find the same frames. Otherwise DEPOT_FULL. */
ALWAYS_INLINE uint32_t repeat_id(const struct repeat *repeat, const struct fuw_depot *depot, size_t max,
				 const struct entry *entry, uint64_t top)
{
	const uint64_t stamp = memo_stamp(&repeat->depot, depot), base = (uintptr_t)entry, places = (top - base) / 8;
	const uint64_t count = memo_read(&repeat->check_count, stamp);

	if (count - 1 >= REPEAT_CHECKS || memo_read(&repeat->entry, stamp) != base)
		return DEPOT_FULL;
#pragma GCC unroll 2
	for (uint64_t i = 0; i < count; i++) {
		const uint64_t check = memo_read(&repeat->checks[i], stamp), place = check & 0xffff;

		if (UNLIKELY(place >= places || (load_word(base + 8 * place) & host_pc_mask()) != check >> 16))
			return DEPOT_FULL;
	}

	const uint64_t id = memo_read(&repeat->id, stamp), greatest = memo_read(&repeat->greatest_max, stamp);
	const uint64_t least = memo_read(&repeat->least_max, stamp);

	return is_id(id) && least <= max && least <= REPEAT_CHECKS && (greatest == max || !greatest) ? (uint32_t)id
												     : DEPOT_FULL;
}

/* Notes a stack that was just captured from the entry, if the rule cache has it all and it needs no unloadable. */
void fuw_note_repeat(struct id_memo *memo, const struct fuw_depot *depot, uint32_t id, const struct entry *entry,
		     uint64_t top, size_t max);

#endif
