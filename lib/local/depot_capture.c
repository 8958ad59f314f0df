/* The id of the current stack. */
#include "arch/syscall.h"
#include "depot/depot.h"
#include "local/capture.h"

enum { FRAMES_ON_STACK = 32 };

uint32_t fuw_private_depot_capture(struct fuw_depot *depot, size_t max, const struct entry *entry, enum fuw_stop *stop)
{
	void *few[512];

	return fuw_depot_put(depot, few, fuw_backtrace_with_stop(few, max < 512 ? max : 512, entry, stop));
}

uint32_t fuw_depot_capture_from(struct fuw_depot *depot, size_t max, const struct entry *entry)
{
	return fuw_private_depot_capture(depot, max, entry, NULL);
}
