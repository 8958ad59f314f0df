/* A core's headers and notes, and the ELF headers in its memory. */
#include "symbols/elf_file.h"
#include "target/core_file.h"
#include "target/layout.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_MODULES = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The paths in an input are not followed. */
int fuw_elf_open(const char *path, struct elf_file **file)
{
	(void)path, (void)file;
	return -ENOENT;
}

void fuw_elf_close(struct elf_file *file)
{
	(void)file;
}

static void rebuild(const struct layout *layout, const struct target *target)
{
	const int fd = layout_rebuild_file(layout, target);

	if (fd >= 0)
		close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("core", 0);
	struct core_file core = {0};
	struct target target = {0};
	struct layout layout;

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	if (core_file_read(&core, fd, size, &target) == CORE_OK) {
		if (layout_find_vdso(&layout, &target, target.vdso))
			rebuild(&layout, &target);
		for (size_t i = 0; i < target.mapping_count && i < MOST_MODULES; i++)
			if (layout_find(&layout, &target, "", target.mappings[i].start))
				rebuild(&layout, &target);
	}
	core_file_close(&core);
	target_clear_mappings(&target);
	close(fd);
	return 0;
}
