/* A core's headers and notes, and the ELF headers in its memory. The paths in an input are not followed. */
#include "target/core_file.h"
#include "target/layout.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_MAPPINGS = 256, MOST_MODULES = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_modules(struct core_file *core)
{
	struct mapping_list list = {0};

	for (size_t i = 0; i < core->mapping_count && i < MOST_MAPPINGS; i++) {
		struct mapping mapping = core->mappings[i];

		if (mapping.start == core->vdso)
			mapping.path = VDSO_NAME;
		else if (mapping.path)
			mapping.path = "/module";
		if (mapping.path && mapping.start < mapping.end)
			mappings_replace(&list, mapping.start, mapping.end, &mapping);
	}
	for (size_t i = 0; i < list.count && i < MOST_MODULES; i++) {
		struct layout layout = {
			.mappings = &list, .mapping = &list.at[i], .read = core_file_memory, .read_arg = core};
		struct image image;
		size_t size;

		layout_read(&layout);

		void *file = layout_rebuild_file(&layout, &size);

		if (file && fuw_image_from_file(&image, file, size))
			layout_allows_file(&layout, &image);
		if (file)
			munmap(file, size);
	}
	free(list.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("core", 0);
	struct core_file core = {0};

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	if (core_file_read(&core, fd, size) == CORE_OK)
		read_modules(&core);
	core_file_close(&core);
	close(fd);
	return 0;
}
