#include "tests/shadow/probe.h"

#include "core/arch/syscall.h"
#include "self/space/private.h"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>

enum { FEW = 512, MANY = 1 << 20 };

struct fuw_depot *depot;
static int (*real_capture)(struct fuw_trace *, const struct entry *);
static _Atomic uint64_t walk_count;

int fuw_private_capture(struct fuw_trace *trace, const struct entry *entry)
{
	walk_count++;
	return real_capture(trace, entry);
}

uint64_t walks(void)
{
	return walk_count;
}

__attribute__((constructor(101))) static void set_up(void)
{
	void *pc;

	depot = fuw_depot_create((size_t)1 << 30);
	real_capture = (__typeof__(real_capture))dlsym(RTLD_NEXT, "fuw_private_capture");
	backtrace(&pc, 1);
}

/* False when there are more frames than max. The first `loose` may differ. */
static bool compare(uint32_t id, const void *from, size_t loose, void **room, size_t max)
{
	void **truth = room, **const got = room + max;
	const size_t count = fuw_depot_get(depot, id, got, max);
	void **const end = truth + backtrace(truth, (int)max);

	if (end == got)
		return false;
	while (truth < end && *truth != from)
		truth++;
	if (!count || count != (size_t)(end - truth) ||
	    memcmp(got + loose, truth + loose, (count - loose) * sizeof *got) != 0)
		abort();
	return true;
}

static void verify(uint32_t id, const void *from, size_t loose)
{
	void *few[2 * FEW];

	if (compare(id, from, loose, few, FEW))
		return;

	void **const many = raw_map(2 * MANY * sizeof *many);

	if (!many || !compare(id, from, loose, many, MANY))
		abort();
	raw_unmap(many, 2 * MANY * sizeof *many);
}

void probe(void)
{
	verify(fuw_shadow_id(depot, __builtin_return_address(0)), __builtin_return_address(0), 0);
}

void probe_id(uint32_t id)
{
	verify(id, __builtin_return_address(0), 1);
}

void call_plainly(void (*function)(int), int argument, int site, size_t padding)
{
	void *const gap = alloca(padding);

	if (site) {
		function(argument);
		__asm__ volatile("# first" : : "r"(gap));
	} else {
		function(argument);
		__asm__ volatile("# second" : : "r"(gap));
	}
}
