/* Preloaded: stores the stack of every malloc(), and at exit prints their size in the depot and as arrays. */
#include <fastunwind.h>

#include <stdio.h>
#include <stdlib.h>

enum { MAX = 4096 };

void *__libc_malloc(size_t size);

static struct fuw_depot *depot;

void *malloc(size_t size)
{
	if (depot && !fuw_depot_capture(depot, MAX))
		abort();
	return __libc_malloc(size);
}

__attribute__((constructor)) static void start(void)
{
	depot = fuw_depot_create(1 << 30);
}

__attribute__((destructor)) static void finish(void)
{
	static void *pcs[MAX];
	size_t stacks = 0, frames = 0;

	for (uint32_t id = 0; (id = fuw_depot_next(depot, id)); stacks++)
		frames += fuw_depot_get(depot, id, pcs, MAX);
	fprintf(stderr, "stacks %zu array_bytes %zu depot_bytes %zu\n", stacks, frames * sizeof *pcs,
		fuw_depot_used(depot));
}
