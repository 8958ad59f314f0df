#include "self/capture/checked.h"

#ifdef FUW_CHECKED_CAPTURES
#include "core/arch/syscall.h"
#include "core/depot/depot.h"
#include "core/walk/request.h"

#include <stdlib.h>

/* A filter may forbid mapping more. A longjmp() takes a room along; once all are gone, nothing is checked. */
enum { ROOM_FRAMES = 1024, ROOMS = 4096 };

struct room {
	atomic_flag is_taken;
	void *pcs[ROOM_FRAMES];
	uintptr_t sps[ROOM_FRAMES];
	uint8_t flags[ROOM_FRAMES];
};

static struct room rooms[ROOMS];
static const struct space without_caches = {LOCAL_SPACE, .rule_for = fuw_local_find_rule, .rewind = fuw_enter_origin};

static bool has_frames(const struct fuw_trace *trace, const struct walk *walk, bool is_all)
{
	if (is_all ? trace->count != walk->count : trace->count < walk->count)
		return false;
	for (size_t i = 0; i < walk->count; i++)
		if (trace->pcs[i] != walk->pcs[i] || (trace->sps && trace->sps[i] != walk->sps[i]) ||
		    (trace->flags && trace->flags[i] != walk->flags[i]))
			return false;
	return true;
}

static bool id_has_frames(const struct fuw_depot *depot, uint32_t id, const struct walk *walk, bool is_all)
{
	for (size_t i = 0; i < walk->count; i++, id = depot_caller(depot, id))
		if (id == DEPOT_ROOT || depot->nodes[id].pc != (uintptr_t)walk->pcs[i])
			return false;
	return id == DEPOT_ROOT || !is_all;
}

void fuw_check_capture(const struct origin *origin, const struct fuw_trace *trace, bool has_stop,
		       const struct fuw_depot *depot, uint32_t id)
{
	static const char complaint[] = "fastunwind: the fast path and the walker disagree\n";
	struct origin_walk whole = {.origin = origin, .skip = trace->skip};
	struct walk *const walk = &whole.local.walk;
	struct room *room = rooms;

	while (atomic_flag_test_and_set(&room->is_taken))
		if (++room == rooms + ROOMS)
			return;
	fuw_local_begin(&whole.local, &without_caches);
	walk_take_request(walk, trace);
	walk->pcs = room->pcs;
	walk->sps = room->sps;
	walk->flags = room->flags;
	walk->max = trace->max < ROOM_FRAMES ? trace->max : ROOM_FRAMES;
	fuw_enter_origin(walk);

	const enum fuw_stop stop = fuw_local_walk(&whole.local);
	const bool is_all = stop != FUW_STOP_FULL || walk->max == trace->max;

	if (!(depot ? id_has_frames(depot, id, walk, is_all) : has_frames(trace, walk, is_all)) ||
	    (has_stop && is_all && stop != trace->stop)) {
		RAW_SYSCALL(SYS_write, 2, complaint, sizeof complaint - 1);
		abort();
	}
	atomic_flag_clear(&room->is_taken);
}
#endif
