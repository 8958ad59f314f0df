#include "self/space/module.h"

#include "self/space/auxv.h"
#include "self/space/ranges.h"
#include "self/space/unloadable.h"

#include <errno.h>
#include <string.h>

const struct module_list *_Atomic fuw_module_list;

/* As early as a constructor can be: in a static program, the host's own may capture. */
static void (*const constructor)(void) __attribute__((used, section(".init_array.00101"))) = fuw_start;

const struct module *fuw_module_listed(uint64_t address)
{
	/* Pairs with the release in lib/setup. */
	const struct module_list *const list = atomic_load_explicit(&fuw_module_list, memory_order_acquire);
	size_t first = 0;

	if (!list)
		return NULL;
	for (size_t count = list->count; count > 1; count -= count / 2)
		first += list->starts[first + count / 2] <= address ? count / 2 : 0;

	const struct module *const module = &list->modules[first];

	return address >= module->start && address < module->end ? module : NULL;
}

/* Before the constructor has run. For a static or gapped executable, the loader would name only one segment. */
static NEVER_INLINE bool describe_executable(uint64_t address, struct module *module)
{
	const uint64_t headers = read_auxv(AT_PHDR);
	struct image image = {.segments = (const Elf64_Phdr *)headers,
			      .segment_count = (uint16_t)read_auxv(AT_PHNUM),
			      .elf_machine = host_machine()->elf_machine};

	for (size_t i = 0; headers && i < image.segment_count; i++) {
		const Elf64_Phdr *const segment = &image.segments[i];
		const char *const path = (const char *)read_auxv(AT_EXECFN);

		if (segment->p_type != PT_PHDR && (segment->p_type != PT_LOAD || segment->p_offset))
			continue;
		image.bias = (segment->p_type == PT_PHDR ? headers : page_of(headers)) - segment->p_vaddr;
		fuw_module_describe(module, &image, path ? path : "");
		return address >= module->start && address < module->end;
	}
	return false;
}

/* The kernel leaves the gaps in the executable and the loader unmapped, so a library can come to lie in one. */
static bool is_in_gap(const struct module *module, uint64_t address)
{
	if (address - module->text.address < module->text.size)
		return false;
	for (size_t i = 0; i < module->image.segment_count; i++) {
		const Elf64_Phdr *const segment = &module->image.segments[i];

		if (segment->p_type == PT_LOAD && address - module->image.bias - segment->p_vaddr < segment->p_memsz)
			return false;
	}
	return true;
}

const struct module *fuw_module_at(uint64_t address, struct prober *prober, struct module *scratch)
{
	const struct module *const listed = fuw_module_listed(address);

	if (listed && listed->is_permanent) {
		const bool is_other = is_in_gap(listed, address) && fuw_unloadable_describe(address, prober, scratch) &&
				      scratch->start > listed->start && scratch->end < listed->end;

		return is_other ? scratch : listed;
	}
	if (!atomic_load_explicit(&fuw_module_list, memory_order_relaxed) && describe_executable(address, scratch))
		return scratch;
	return fuw_unloadable_describe(address, prober, scratch) ? scratch : NULL;
}

static NEVER_INLINE int export_registered(const struct range_view *view, struct fuw_module *out)
{
	struct fuw_module whole = {.start = view->start, .end = view->end, .bias = view->start};

	memcpy(whole.code_name, ((const struct registered_code *)view->range)->name, sizeof whole.code_name - 1);
	return range_is_current(view) ? fuw_module_copy_out(&whole, out) : -ENOENT;
}

int fuw_module_find(const void *address, struct fuw_module *out)
{
	struct prober prober = {0};
	struct range_view view;
	struct module scratch;

	if (!out)
		return -EINVAL;
	if (fuw_ranges_find(&fuw_code_ranges, (uintptr_t)address, &view))
		return export_registered(&view, out);

	const struct module *const module = fuw_module_at((uintptr_t)address, &prober, &scratch);

	return module ? fuw_module_export(module, out) : -ENOENT;
}
