#include "compat/original.h"

#include "interpose/next.h"

#include <link.h>

/* A kind of library, known by a name that it defines and we do not. */
struct provider {
	const char *marker;
	_Atomic uintptr_t last_seen; /* the marker's address; that module may be gone */
};

static struct provider libunwind = {.marker = "_U_dyn_register"}, unwinder = {.marker = "_Unwind_RaiseException"};

/* Of a libunwind that stays loaded. The size is set last. */
static _Atomic uint64_t libunwind_start, libunwind_size;

/* Gives the marker's address, if the module that holds an address is of that kind. */
static uintptr_t provides_at(const struct provider *provider, uint64_t address, struct exporter *provided)
{
	return fuw_exporter_at(address, provided) ? fuw_exports_find(&provided->exports, provider->marker) : 0;
}

static bool provides_as_last_seen(const struct provider *provider, struct exporter *provided)
{
	return provides_at(provider, atomic_load_explicit(&provider->last_seen, memory_order_relaxed), provided);
}

struct provider_search {
	struct provider *provider;
	struct exports *exports;
};

static int note_if_provider(struct dl_phdr_info *info, size_t size, void *argument)
{
	const struct provider_search *const survey = argument;
	const struct image image = {
		.segments = info->dlpi_phdr, .bias = info->dlpi_addr, .segment_count = info->dlpi_phnum};

	(void)size;
	if (!fuw_exports_of(&image, survey->exports))
		return 0;

	const uintptr_t marker = fuw_exports_find(survey->exports, survey->provider->marker);

	if (marker)
		atomic_store_explicit(&survey->provider->last_seen, marker, memory_order_relaxed);
	return marker != 0;
}

/* The first in the order of loading, which is also the order of binding. Takes the loader's lock, as they all do. */
static bool find_provider(struct provider *provider, struct exporter *provided)
{
	provided->module.is_permanent = false;
	return dl_iterate_phdr(note_if_provider, &(struct provider_search){provider, &provided->exports});
}

static uintptr_t find_in(const struct exporter *provided, struct original *original)
{
	const uintptr_t address = fuw_exports_find(&provided->exports, original->name);

	if (provided->module.is_permanent)
		atomic_store_explicit(&original->address, address, memory_order_relaxed);
	return address;
}

uintptr_t fuw_compat_find_in_libunwind(struct original *original)
{
	struct exporter provided;

	if (!provides_as_last_seen(&libunwind, &provided) && !find_provider(&libunwind, &provided))
		return 0;
	return find_in(&provided, original);
}

bool fuw_compat_is_in_libunwind(uint64_t address)
{
	/* Pairs with the release in find_providers(). */
	const uint64_t size = atomic_load_explicit(&libunwind_size, memory_order_acquire);
	struct exporter provided;

	if (size)
		return address - atomic_load_explicit(&libunwind_start, memory_order_relaxed) < size;

	const uintptr_t marker = provides_at(&libunwind, address, &provided);

	if (marker)
		atomic_store_explicit(&libunwind.last_seen, marker, memory_order_relaxed);
	return marker != 0;
}

/* An unwinder keeps its context in one of its own frames. Gives that frame's pc, or 0. */
static uint64_t find_owner(const void *context)
{
	enum { FRAMES = 8 };
	void *pcs[FRAMES];
	uintptr_t sps[FRAMES];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .sps = sps, .max = FRAMES, .stop = FUW_STOP_FULL};

	for (; trace.stop == FUW_STOP_FULL && trace.skip < 8 * FRAMES && !fuw_capture(&trace); trace.skip += FRAMES - 1)
		for (size_t i = 1; i < trace.count; i++)
			if ((uintptr_t)context - sps[i - 1] < sps[i] - sps[i - 1])
				return (uintptr_t)pcs[i - 1];
	return 0;
}

uintptr_t fuw_compat_find_in_unwinder(struct original *original, const void *context)
{
	struct exporter provided;

	/* One that was there from the start would have had every call. Later ones each serve their own users. */
	if (provides_as_last_seen(&unwinder, &provided) && provided.module.is_permanent)
		return find_in(&provided, original);
	if (!provides_at(&unwinder, find_owner(context), &provided) && !find_provider(&unwinder, &provided))
		return 0;
	return fuw_exports_find(&provided.exports, original->name);
}

/* Now, so that no signal handler has to take the loader's lock for it. */
static __attribute__((constructor)) void find_providers(void)
{
	struct exporter provided;

	find_provider(&unwinder, &provided);
	if (find_provider(&libunwind, &provided) && provides_as_last_seen(&libunwind, &provided) &&
	    provided.module.is_permanent) {
		atomic_store_explicit(&libunwind_start, provided.module.start, memory_order_relaxed);
		atomic_store_explicit(&libunwind_size, provided.module.end - provided.module.start,
				      memory_order_release);
	}
}
