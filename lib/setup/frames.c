/* .eh_frame without a search table: `gcc -static` makes no .eh_frame_hdr at all. */
#include "setup/setup.h"

#include "core/arch/syscall.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* Only the section headers say where it is, and those are not loaded. */
static struct section frames_by_file(const struct image *loaded, const char *path)
{
	const int64_t fd = RAW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct section frames = {0};
	struct stat status;

	if (fd < 0)
		return frames;

	const size_t size = fstat((int)fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
	const int64_t bytes = RAW_SYSCALL(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, fd, 0);
	struct image file;
	uint64_t address, length;

	RAW_SYSCALL(SYS_close, fd);
	if (bytes < 0)
		return frames;
	/* The path may lead to another file by now. */
	if (fuw_image_from_file(&file, (const void *)bytes, size) && file.segment_count == loaded->segment_count &&
	    memcmp(file.segments, loaded->segments, file.segment_count * sizeof *file.segments) == 0 &&
	    fuw_image_find_section(&file, ".eh_frame", &address, &length)) {
		frames = fuw_image_bytes_at(loaded, address);
		frames.size = length <= frames.size ? length : 0;
	}
	raw_unmap((void *)bytes, size);
	return frames;
}

void fuw_index_frames(const struct module *module, const char *file, struct module_files *files)
{
	struct cfi cfi = module->cfi;

	if (!cfi.frames.size)
		cfi.frames = frames_by_file(&module->image, file);
	if (!cfi.frames.size)
		return;

	const size_t count = fuw_cfi_build_index(&cfi, NULL, 0);
	struct cfi_index_entry *const entries = count ? fuw_keep(count * sizeof *entries) : NULL;

	if (entries)
		fuw_cfi_build_index(&cfi, entries, count);
	cfi.frames.data = NULL;
	cfi.frames.address -= module->image.bias;
	cfi.index_base -= module->image.bias;
	files->cfi = cfi;
}
