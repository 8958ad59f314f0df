#include "interpose/next.h"

#include <link.h>
#include <string.h>

bool fuw_exporter_at(uint64_t address, struct exporter *exporter)
{
	return address && fuw_private_image_at(address, &exporter->module) &&
	       fuw_exports_of(&exporter->module.image, &exporter->exports);
}

/* The other libunwind has a prefix on this name. */
bool fuw_is_in_llvm_libunwind(uint64_t address)
{
	struct exporter exporter;

	return fuw_exporter_at(address, &exporter) && fuw_exports_find(&exporter.exports, "unw_step");
}

/* The modules that were there from the start are listed in the order in which the loader searches them. */
struct definition_search {
	const struct next *next;
	const struct exports *caller; /* may be NULL */
	uint64_t own_bias;
	bool is_past_own;
	uintptr_t after_own; /* the first definition after ours */
	uintptr_t real;	     /* the first in a real library */
	uintptr_t needed;    /* the first in a real library that the caller was linked with */
};

static int note_definition(struct dl_phdr_info *info, size_t size, void *argument)
{
	const struct image image = {
		.segments = info->dlpi_phdr, .bias = info->dlpi_addr, .segment_count = info->dlpi_phnum};
	struct definition_search *const survey = argument;
	struct exports exports;

	(void)size;
	if (info->dlpi_addr == survey->own_bias) {
		survey->is_past_own = true;
		return 0;
	}

	const uintptr_t address = fuw_exports_of(&image, &exports) ? fuw_exports_find(&exports, survey->next->name) : 0;

	if (!survey->after_own && survey->is_past_own)
		survey->after_own = address;
	if (!address || !fuw_exports_find(&exports, survey->next->marker))
		return 0;
	if (!survey->real)
		survey->real = address;
	if (!survey->needed && survey->caller && exports.soname && fuw_exports_need(survey->caller, exports.soname))
		survey->needed = address;
	return 0;
}

uintptr_t fuw_find_next(struct next *next, uint64_t caller)
{
	struct definition_search survey = {.next = next};
	struct loaded_image module;
	struct exporter calling;

	if (fuw_private_image_at((uintptr_t)note_definition, &module))
		survey.own_bias = module.image.bias;
	if (fuw_exporter_at(caller, &calling))
		survey.caller = &calling.exports;
	dl_iterate_phdr(note_definition, &survey);
	if (survey.after_own && fuw_private_image_at(survey.after_own, &module) && module.is_permanent) {
		atomic_store_explicit(&next->address, survey.after_own, memory_order_relaxed);
		return survey.after_own;
	}
	return survey.needed ? survey.needed : survey.real;
}
