#include "tables/link/linked.h"

#include "common/message.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum linked_kind linked_open(struct linked *linked, const char *path)
{
	*linked = (struct linked){0};
	if (fuw_elf_open(path, &linked->file) != 0) {
		linked->file = NULL;
		return LINKED_OTHER;
	}

	const GElf_Ehdr *header = &linked->file->header;

	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return LINKED_OTHER;
	if ((header->e_machine != EM_X86_64 && header->e_machine != EM_AARCH64) ||
	    !fuw_image_from_file(&linked->image, linked->file->image.data, linked->file->image.size))
		return LINKED_FOREIGN;
	linked->room = fuw_image_embedded_table(&linked->image);
	return LINKED_MODULE;
}

void linked_close(struct linked *linked)
{
	if (linked->file)
		fuw_elf_close(linked->file);
	*linked = (struct linked){0};
}

bool linked_fill(const struct linked *linked, const struct compiled_table *table)
{
	FILE *stream = fopen(linked->file->path, "r+e");
	bool written = stream && fseeko(stream, linked->room.data - linked->image.file, SEEK_SET) == 0 &&
		       fwrite(table->data, table->size, 1, stream) == 1;

	if (stream && fclose(stream) != 0)
		written = false;
	if (!written)
		message("cannot write the table into %s: %s; link to a place that you can write to", linked->file->path,
			strerror(errno));
	return written;
}
