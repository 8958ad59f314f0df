#include "target/copies.h"

#include "symbols/debug_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_OWN_COPY = 32 << 20, LARGEST_MOUNTED_COPY = 256 << 20, ALL_COPIES = 1 << 30 };

void *room_for_copy(size_t size)
{
	void *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	return room == MAP_FAILED ? NULL : room;
}

static uint64_t mount_of(int fd, const char *path)
{
	struct statx status;

	if (statx(fd, path, AT_EMPTY_PATH, STATX_MNT_ID, &status) != 0)
		return 0;
	return status.stx_mask & STATX_MNT_ID ? status.stx_mnt_id
					      : (uint64_t)status.stx_dev_major << 32 | status.stx_dev_minor;
}

bool file_needs_copy(const struct catalog *catalog, const char *path, int fd, size_t size)
{
	static const char *const in_use[] = {"/", "/usr", ".", "/proc/self/exe"};

	if (catalog->config.is_brief || size > LARGEST_MOUNTED_COPY || catalog->copied_bytes + size > ALL_COPIES)
		return false;
	/* Package managers replace a file by renaming another. */
	if (size <= LARGEST_OWN_COPY && strncmp(path, "/usr/", 5) != 0 && strncmp(path, "/lib", 4) != 0)
		return true;

	const uint64_t mount = mount_of(fd, "");

	for (size_t i = 0; i < sizeof in_use / sizeof *in_use; i++)
		if (mount_of(AT_FDCWD, in_use[i]) == mount)
			return false;
	return true;
}

void replace_by_copy(struct catalog *catalog, int fd, struct image *image)
{
	const size_t size = image->file_size;
	void *copy = room_for_copy(size);
	struct image copied;

	if (!copy)
		return;
	if (pread(fd, copy, size, 0) != (ssize_t)size || !fuw_image_from_file(&copied, copy, size)) {
		munmap(copy, size);
		return;
	}
	munmap((void *)image->file, size);
	*image = copied;
	catalog->copied_bytes += size;
}

bool has_other_mounts(pid_t pid)
{
	char *root = format_string("/proc/%d/root", pid);
	const uint64_t theirs = mount_of(AT_FDCWD, root);

	free(root);
	return theirs && theirs != mount_of(AT_FDCWD, "/");
}

void copy_debug_file(struct module_file *file, const char *root)
{
	const struct bytes id = {file->build_id.bytes, file->build_id.size};
	struct elf_file *module = NULL, *ours = NULL, *debug = NULL;

	if (fuw_elf_open_under(root, file->path, &module) == 0 && !fuw_elf_section(module, ".debug_info") &&
	    module->image.size == file->image.file_size && (!id.size || fuw_elf_has_build_id(module, id))) {
		module->is_under_root = true;
		ours = fuw_find_debug_file(&(struct debug_search){0}, module);
		debug = ours ? NULL : fuw_find_debug_file(&(struct debug_search){.root = root}, module);
	}

	void *copy = debug && file->catalog->copied_bytes + debug->image.size <= ALL_COPIES
			     ? room_for_copy(debug->image.size)
			     : NULL;

	if (copy) {
		file->debug_copy = (struct section){.data = memcpy(copy, debug->image.data, debug->image.size),
						    .size = debug->image.size};
		file->catalog->copied_bytes += debug->image.size;
	}
	fuw_elf_close(debug);
	fuw_elf_close(ours);
	fuw_elf_close(module);
}
