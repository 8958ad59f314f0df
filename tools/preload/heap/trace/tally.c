#include "preload/heap/trace/tally.h"

/* Takes up to that many bytes, and gives what it took. */
static int64_t take(_Atomic int64_t *credit, int64_t most)
{
	for (int64_t present = PEEK(credit); present > 0;) {
		const int64_t taken = present < most ? present : most;

		if (atomic_compare_exchange_weak(credit, &present, present - taken))
			return taken;
	}
	return 0;
}

/* A total that every thread changed would be as bad as a lock, so a lane takes some credit for later too. */
bool tally_lacks_credit(int64_t bytes)
{
	const uint32_t threads = PEEK(&tracer.process->threads_seen);
	int64_t owed = bytes - take(own_credit(), bytes);

	if (owed > 0)
		owed -= take(&tracer.ledger->pool, owed + MOST_LANE_CREDIT / 2);
	for (uint32_t i = 0; i < threads && i < LANE_COUNT && owed > 0; i++) {
		_Atomic int64_t *const other = &tracer.figures->lanes[i].credit;

		owed -= take(other, owed + PEEK(other) / 2);
	}
	if (owed < 0)
		*own_credit() -= owed;
	return owed > 0;
}

void tally_pool_credit(void)
{
	const int64_t spare = PEEK(own_credit()) - MOST_LANE_CREDIT / 2;

	if (spare > 0)
		tracer.ledger->pool += take(own_credit(), spare);
}
