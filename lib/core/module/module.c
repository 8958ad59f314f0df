#include "core/module/module.h"

#include "core/table/format.h"

#include <errno.h>
#include <string.h>

enum { SMALLEST_PAGE_SIZE = 4096 };

NEVER_INLINE bool fuw_table_has_build_id(const struct table *table, struct section id)
{
	struct identity identity = {.size = (uint8_t)id.size, .is_build_id = true};

	memcpy(identity.bytes, id.data, id.size);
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
	return !id.size || fuw_table_has_build_id(&module->table, id) ? FUW_TABLE_EMBEDDED : FUW_TABLE_STALE;
}

void fuw_module_describe(struct module *module, const struct image *image, const char *path)
{
	/* In steps, since a capture has no stack for a copy. */
	*module = (struct module){.path = path};
	module->image = *image;
	module->text = fuw_image_first_code(image);
	fuw_image_span(image, &module->start, &module->end);
	module->start = (module->start & -(uint64_t)SMALLEST_PAGE_SIZE) + image->bias;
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

bool fuw_table_fits_code(const struct table *table, const struct image *image)
{
	const uint64_t recorded = table_header(table)->fingerprint;
	const uint64_t actual = recorded ? fuw_image_fingerprint(image) : 0;

	/* A module whose .eh_frame was removed after its table was made leaves nothing to compare. */
	return recorded == actual || recorded & ~actual & FINGERPRINT_HAS_CFI;
}

bool fuw_module_code(const struct module *module, uint64_t address, struct code *code)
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

int fuw_module_copy_out(const struct fuw_module *whole, struct fuw_module *out)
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
	return fuw_module_copy_out(&whole, out);
}
