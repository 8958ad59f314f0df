#include "self/space/module.h"

#include "self/space/auxv.h"
#include "self/space/plugin.h"
#include "self/space/ranges.h"

#include <errno.h>
#include <string.h>

const struct module_list *_Atomic fuw_module_list;

/* As early as a constructor can be: in a static program, the host's own may capture. */
static void (*const constructor)(void) __attribute__((used, section(".init_array.00101"))) = fuw_start;

static NEVER_INLINE bool has_build_id(const struct table *table, const uint8_t *id, size_t size)
{
	struct identity identity = {.size = (uint8_t)size, .is_build_id = true};

	memcpy(identity.bytes, id, size);
	return fuw_table_is_for(table, &identity);
}

/* Its checksum would take a pass over all of it, and a hash of the module even more. */
static enum fuw_table_state open_embedded_table(struct module *module)
{
	const struct section bytes = fuw_image_embedded_table(&module->image);

	if (!bytes.size)
		return FUW_TABLE_NONE;

	const struct section id = fuw_image_build_id(&module->image);
	const enum table_status status =
		bytes.address % 8 ? TABLE_DAMAGED : fuw_table_open(&module->table, bytes.data, bytes.size);

	if (status != TABLE_OK)
		return status == TABLE_NEWER ? FUW_TABLE_NEWER : FUW_TABLE_DAMAGED;
	if (module->table.elf_machine != module->image.elf_machine)
		return FUW_TABLE_FOREIGN;
	return !id.size || has_build_id(&module->table, id.data, id.size) ? FUW_TABLE_EMBEDDED : FUW_TABLE_STALE;
}

void fuw_module_describe(struct module *module, const struct image *image, const char *path)
{
	*module = (struct module){.image = *image, .path = path, .text = fuw_image_first_code(image)};
	fuw_image_span(image, &module->start, &module->end);
	module->start = page_of(module->start) + image->bias;
	module->end += image->bias;
	fuw_image_cfi(image, &module->cfi);
	module->table_state = open_embedded_table(module);
	if (module->table_state != FUW_TABLE_EMBEDDED)
		module->table.data = NULL;
}

void fuw_module_add_files(struct module *module, const struct module_files *files)
{
	if (!files)
		return;
	module->files = files;
	if (files->table.data)
		module->table = files->table;
	if (files->table_state != FUW_TABLE_NONE)
		module->table_state = files->table_state;
	if (files->cfi.frames.size) {
		const struct section frames = fuw_image_bytes_at(&module->image, files->cfi.frames.address);

		if (frames.size < files->cfi.frames.size)
			return;
		module->cfi = files->cfi;
		module->cfi.frames.data = frames.data;
		module->cfi.frames.address = frames.address;
		module->cfi.index_base += module->image.bias;
	}
}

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
static bool describe_executable(uint64_t address, struct module *module)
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
		const bool is_other = is_in_gap(listed, address) && fuw_plugin_describe(address, prober, scratch) &&
				      scratch->start > listed->start && scratch->end < listed->end;

		return is_other ? scratch : listed;
	}
	if (!atomic_load_explicit(&fuw_module_list, memory_order_relaxed) && describe_executable(address, scratch))
		return scratch;
	return fuw_plugin_describe(address, prober, scratch) ? scratch : NULL;
}

WALK_TEXT bool fuw_module_code(const struct module *module, uint64_t address, struct code *code)
{
	if (address - module->text.address < module->text.size)
		code->text = module->text;
	else if (fuw_image_is_code(&module->image, address - module->image.bias))
		code->text = fuw_image_code_around(&module->image, address - module->image.bias);
	else if (module->image.segment_count)
		return false;
	code->cfi = module->cfi;
	code->table = module->table;
	code->bias = module->image.bias;
	return true;
}

static int copy_out(const struct fuw_module *whole, struct fuw_module *out)
{
	if (out->size < sizeof *whole)
		return -EINVAL;
	memcpy(&out->path, &whole->path, sizeof *whole - offsetof(struct fuw_module, path));
	return 0;
}

int fuw_module_export(const struct module *module, struct fuw_module *out)
{
	const struct section id = fuw_image_build_id(&module->image);
	struct fuw_module whole = {.path = module->path,
				   .table_path = module->files ? module->files->table_path : NULL,
				   .start = module->start,
				   .end = module->end,
				   .bias = module->image.bias,
				   .table_state = module->table_state,
				   .build_id_size = (uint32_t)id.size};

	if (id.size)
		memcpy(whole.build_id, id.data, id.size);
	if (id.size && !module->files && module->table_state == FUW_TABLE_NONE)
		whole.table_state = FUW_TABLE_UNSEEN;
	return copy_out(&whole, out);
}

static NEVER_INLINE int export_registered(const struct range_view *view, struct fuw_module *out)
{
	struct fuw_module whole = {.start = view->start, .end = view->end, .bias = view->start};

	memcpy(whole.code_name, ((const struct code_range *)view->range)->name, sizeof whole.code_name - 1);
	return range_is_current(view) ? copy_out(&whole, out) : -ENOENT;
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
