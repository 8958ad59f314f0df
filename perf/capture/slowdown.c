/* For LD_PRELOAD: takes a stack id at every malloc() of every thread, or with LIBUNWIND set, libunwind's frames. */
#include <stdlib.h>

#include "contest.h"

void *__libc_malloc(size_t size);

static __thread __attribute__((tls_model("initial-exec"))) bool is_inside;
static enum unwinder unwinder;
static struct fuw_depot *depot;

void *malloc(size_t size)
{
	void *pcs[MAX_FRAMES];

	if (unwinder != NONE && !is_inside) {
		is_inside = true;
		if (unwinder == LIBUNWIND)
			capture_with(LIBUNWIND, pcs, MAX_FRAMES);
		else if (!fuw_depot_capture(depot, MAX_FRAMES))
			abort();
		is_inside = false;
	}
	return __libc_malloc(size);
}

__attribute__((constructor)) static void start(void)
{
	open_unwinders();
	depot = fuw_depot_create(256 << 20);
	unwinder = getenv("LIBUNWIND") ? LIBUNWIND : FASTUNWIND;
}
