/* The fast path: through frames whose rules are in the caches, on a stack that can be read. Signal-safe. */
#ifndef FUW_LOCAL_RUN_H
#define FUW_LOCAL_RUN_H

#include "local/plugin.h"
#include "local/rule_cache.h"
#include "local/thread.h"

struct run {
	uint64_t pc, sp, fp; /* of the first frame that is not stored; pc is a return address */
	void **next;
	size_t room;
	uint64_t top; /* everything from sp up to here can be read */
};

/* Stores frames until the room is used up or one needs the walker. True when it has stored the outermost. */
bool fuw_run(struct run *run, struct self self, struct plugins *plugins);

#endif
