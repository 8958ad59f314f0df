#include "symbols/extents.h"

#include "core/image/image.h"

#include <stdlib.h>

/* A static program may have no .eh_frame_hdr. */
static void read_cfi(struct extents *extents)
{
	struct elf_file *file = extents->file;
	struct elf_section *section = fuw_elf_section(file, ".eh_frame");
	struct image image;

	extents->is_read = true;
	if (!fuw_image_from_file(&image, file->image.data, file->image.size) ||
	    (image.elf_machine != EM_X86_64 && image.elf_machine != EM_AARCH64))
		return;
	/* A separate debug file keeps its program headers, but not what they point at. */
	if (!section && file->section_count)
		return;
	if (!fuw_image_cfi(&image, &extents->cfi) && section) {
		const struct bytes frames = fuw_elf_contents(file, section);

		extents->cfi.frames = (struct section){frames.data, frames.size, section->header.sh_addr};
	}
	if (extents->cfi.index_count || !extents->cfi.frames.size)
		return;

	const size_t count = fuw_cfi_build_index(&extents->cfi, NULL, 0);

	extents->index = count ? calloc(count, sizeof *extents->index) : NULL;
	if (extents->index)
		fuw_cfi_build_index(&extents->cfi, extents->index, count);
}

/* Each of these sections is one function, which the linker puts together from pieces. */
static bool lies_in(const struct elf_file *file, const char *name, uint64_t address, struct function_extent *extent)
{
	const struct elf_section *section = fuw_elf_section(file, name);

	if (!section || address - section->header.sh_addr >= section->header.sh_size)
		return false;
	extent->start = section->header.sh_addr;
	return true;
}

bool fuw_extent_at(struct extents *extents, uint64_t address, struct function_extent *extent)
{
	struct cfi_function function;
	struct cfi_row row;

	*extent = (struct function_extent){0};
	if (!extents->is_read)
		read_cfi(extents);
	if (!extents->cfi.frames.size || fuw_cfi_function_at(&extents->cfi, address, &function) != CFI_OK)
		return lies_in(extents->file, ".init", address, extent) ||
		       lies_in(extents->file, ".fini", address, extent);
	extent->start = function.start;
	if (fuw_cfi_row_at(&extents->cfi, address, &row) == CFI_OK) {
		extent->is_signal_trampoline = row.is_signal_frame;
		extent->is_outermost =
			row.return_column < REGISTER_COUNT && row.how[row.return_column] == CFI_UNDEFINED;
	}
	return true;
}
