/* Finds a module's file among all the places where it can be, and takes hold of it. */
#include "target/module_file.h"

#include "tables/compile/stored.h"
#include "target/copies.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct file_search {
	struct catalog *catalog;
	const struct file_clues *clues;
	bool needs_inode; /* only the very file that was mapped will do */
	struct module_file *found;
	int error; /* the most telling one so far */
};

static bool holds_its_code(const struct image *image)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD &&
		    (segment->p_filesz > image->file_size || segment->p_offset > image->file_size - segment->p_filesz))
			return false;
	}
	/* A debug file has the right build id, but no code. */
	return fuw_image_first_code(image).size != 0;
}

static uint64_t code_end(const Elf64_Phdr *segments, size_t count)
{
	uint64_t end = 0;

	for (size_t i = 0; i < count; i++)
		if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_X)
			end = segments[i].p_vaddr + segments[i].p_memsz;
	return end;
}

/* A build id may have been given by hand, or kept by a tool that rewrote the code. */
static bool fits_clues(const struct image *image, const struct file_clues *clues)
{
	const struct section id = fuw_image_build_id(image);

	if (clues->build_id_size)
		return id.size == clues->build_id_size && memcmp(id.data, clues->build_id, id.size) == 0 &&
		       (!clues->segments || code_end(image->segments, image->segment_count) ==
						    code_end(clues->segments, clues->segment_count));
	return !clues->segments ||
	       (image->segment_count == clues->segment_count &&
		memcmp(image->segments, clues->segments, image->segment_count * sizeof *image->segments) == 0);
}

static int check(const struct catalog *catalog, const struct file_clues *clues, struct image *image, const void *bytes,
		 size_t size)
{
	if (!fuw_image_from_file(image, bytes, size) || image->elf_machine != catalog->config.elf_machine ||
	    !holds_its_code(image))
		return -ENOEXEC;
	return fits_clues(image, clues) ? 0 : -ESTALE;
}

static struct module_file *hold(struct catalog *catalog, const struct file_clues *clues, const struct image *image)
{
	const struct section id = fuw_image_build_id(image);
	struct module_file *file = catalog_add(
		catalog,
		&(struct file_clues){
			.path = clues->path, .inode = clues->inode, .build_id = id.data, .build_id_size = id.size},
		0);

	file->image = *image;
	return file;
}

struct module_file *catalog_adopt(struct catalog *catalog, const struct file_clues *clues, void *bytes, size_t size)
{
	struct image image;

	if (check(catalog, clues, &image, bytes, size) == 0)
		return hold(catalog, clues, &image);
	munmap(bytes, size);
	return NULL;
}

/* Whether the file still has to be read. Sets the search's result otherwise. */
static bool is_new(struct file_search *search, const struct stat *status)
{
	const struct file_clues *clues = search->clues;

	if (search->needs_inode && status->st_ino != clues->inode) {
		search->error = search->error == -ENOENT ? -ESTALE : search->error;
		return false;
	}
	if (!S_ISREG(status->st_mode) || !status->st_size) {
		search->error = -ENOEXEC;
		return false;
	}
	for (struct module_file *file = catalog_latest(search->catalog, clues->path); file; file = file->earlier)
		if (file->version == file_version(status) && module_file_is_intact(file) &&
		    fits_clues(&file->image, clues)) {
			search->found = file;
			return false;
		}
	return true;
}

static void try_descriptor(struct file_search *search, int fd, const char *path)
{
	struct catalog *catalog = search->catalog;
	struct stat status;
	struct image image = {0};

	if (fstat(fd, &status) != 0 || !is_new(search, &status))
		return;

	const size_t size = (size_t)status.st_size;
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	const int error = bytes == MAP_FAILED ? -errno : check(catalog, search->clues, &image, bytes, size);

	if (error) {
		if (bytes != MAP_FAILED)
			munmap(bytes, size);
		search->error = error;
		return;
	}
	if (file_needs_copy(catalog, search->clues->path, fd, size))
		replace_by_copy(catalog, fd, &image);
	search->found = hold(catalog, search->clues, &image);
	search->found->is_copy = image.file != bytes;
	search->found->inode = search->clues->inode ? search->clues->inode : status.st_ino;
	search->found->version = file_version(&status);
	search->found->found_path = format_string("%s", path);
}

/* Takes the path over. Merely opening a device or a FIFO could act or block, so the file is looked at first. */
static void try_path(struct file_search *search, char *path)
{
	struct stat status;

	if (!search->found && stat(path, &status) == 0 && is_new(search, &status)) {
		const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

		if (fd < 0) {
			search->error = -errno;
		} else {
			try_descriptor(search, fd, path);
			close(fd);
		}
	}
	free(path);
}

/* The name of a descriptor means the process's own. */
static void try_named(struct file_search *search)
{
	static const char self[] = "/proc/self/", devices[] = "/dev/fd/";
	const struct file_clues *clues = search->clues;

	if (strncmp(clues->path, self, strlen(self)) == 0) {
		try_path(search, format_string("/proc/%d/%s", clues->pid, clues->path + strlen(self)));
	} else if (strncmp(clues->path, devices, strlen(devices)) == 0) {
		try_path(search, format_string("/proc/%d/fd/%s", clues->pid, clues->path + strlen(devices)));
	} else if (*clues->path == '/') {
		if (clues->pid)
			try_path(search, format_string("/proc/%d/root%s", clues->pid, clues->path));
		try_path(search, format_string("%s%s", catalog_root(search->catalog), clues->path));
	}
}

/* A memfd has no other name, and mostly stays open. */
static void try_open_files(struct file_search *search)
{
	char *path = format_string("/proc/%d/fd", search->clues->pid);
	DIR *folder = opendir(path);

	for (const struct dirent *entry; folder && !search->found && (entry = readdir(folder)) != NULL;)
		try_path(search, format_string("%s/%s", path, entry->d_name));
	if (folder)
		closedir(folder);
	free(path);
}

/* Only a privileged user may follow the links in map_files. */
static void try_links(struct file_search *search)
{
	const struct file_clues *clues = search->clues;
	int error = search->error;

	if (clues->end)
		try_path(search, format_string("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, clues->pid, clues->start,
					       clues->end));
	/* The other files are mostly not the one, and their faults say nothing of it. */
	if (search->error == -ENOEXEC)
		error = -ENOEXEC;
	if (search->needs_inode || clues->build_id_size)
		try_path(search, format_string("/proc/%d/exe", clues->pid));
	if (search->needs_inode && !search->found && strncmp(clues->path, "/memfd:", strlen("/memfd:")) == 0)
		try_open_files(search);
	search->error = error;
}

/* A file that was taken before it was deleted: from another process, or by another name. */
static void try_held(struct file_search *search)
{
	const struct catalog *catalog = search->catalog;
	const struct file_clues *clues = search->clues;

	for (size_t i = catalog->files.count; i-- && !search->found;) {
		struct module_file *file = catalog->files.at[i];
		const bool has_path = !file->error && strcmp(file->path, clues->path) == 0;
		const bool has_inode = clues->inode && file->inode == clues->inode;

		if ((clues->build_id_size ? has_path || has_inode : has_inode && (has_path || clues->segments)) &&
		    module_file_is_intact(file) && fits_clues(&file->image, clues))
			search->found = file;
	}
}

static void list_folders(struct catalog *catalog)
{
	char **folders = allocate(catalog->config.folder_count + 1, sizeof *folders);

	memcpy(folders, catalog->config.folders, catalog->config.folder_count * sizeof *folders);

	FTS *tree = fts_open(folders, FTS_LOGICAL | FTS_NOCHDIR, NULL);

	for (const FTSENT *entry; tree && (entry = fts_read(tree)) != NULL;) {
		struct elf_file *file;

		if (entry->fts_info != FTS_F || fuw_elf_open(entry->fts_path, &file) != 0)
			continue;
		if (file->build_id.size && file->build_id.size <= FUW_BUILD_ID_MAX) {
			struct file_in_folder found = {format_string("%s", entry->fts_path),
						       {.size = (uint8_t)file->build_id.size}};

			memcpy(found.build_id.bytes, file->build_id.data, file->build_id.size);
			APPEND(catalog->folder_entries, found);
		}
		fuw_elf_close(file);
	}
	if (tree)
		fts_close(tree);
	free(folders);
	catalog->has_listed_folders = true;
}

/* The layouts of distributions and of perf's cache. */
static void try_build_id_in(struct file_search *search, const char *folder)
{
	static const char *const endings[] = {"", "/elf", "/vdso"};
	struct identity identity = {.size = (uint8_t)search->clues->build_id_size};

	memcpy(identity.bytes, search->clues->build_id, identity.size);

	char *id = identity_text(&identity);

	for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
		try_path(search, format_string("%s/.build-id/%.2s/%s%s", folder, id, id + 2, endings[i]));
	free(id);
}

static void try_folders(struct file_search *search)
{
	struct catalog *catalog = search->catalog;
	const struct file_clues *clues = search->clues;

	for (size_t i = 0; i < catalog->config.folder_count; i++) {
		if (clues->build_id_size)
			try_build_id_in(search, catalog->config.folders[i]);
		try_path(search, format_string("%s/%s", catalog->config.folders[i], basename(clues->path)));
	}
	if (!clues->build_id_size)
		return;
	try_build_id_in(search, "/usr/lib");
	if (!search->found && catalog->config.folder_count && !catalog->has_listed_folders)
		list_folders(catalog);
	for (size_t i = 0; i < catalog->folder_entries.count; i++) {
		const struct file_in_folder *entry = &catalog->folder_entries.at[i];

		if (entry->build_id.size == clues->build_id_size &&
		    memcmp(entry->build_id.bytes, clues->build_id, clues->build_id_size) == 0)
			try_path(search, format_string("%s", entry->path));
	}
}

/* Without the module itself, a core's stacks end in it. */
static void try_server(struct file_search *search)
{
	struct catalog *catalog = search->catalog;
	const struct file_clues *clues = search->clues;
	char *path = fuw_server_fetch(&catalog->server, SERVED_MODULE,
				      (struct bytes){clues->build_id, clues->build_id_size}, basename(clues->path));

	if (path)
		try_path(search, path);
	if (*catalog->server.problem)
		catalog_note(catalog, "%s", catalog->server.problem);
	*catalog->server.problem = '\0';
}

static void try_own_vdso(struct file_search *search)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	const size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;

	for (struct module_file *file = catalog_latest(search->catalog, VDSO_NAME); file; file = file->earlier)
		if (!file->error && fits_clues(&file->image, search->clues)) {
			search->found = file;
			return;
		}

	void *copy = size && fuw_readable(header, size) ? room_for_copy(size) : NULL;

	if (copy)
		search->found = catalog_adopt(search->catalog, search->clues, memcpy(copy, header, size), size);
}

static void search_everywhere(struct file_search *search)
{
	const struct file_clues *clues = search->clues;

	if (clues->inode) {
		search->needs_inode = true;
		try_named(search);
		if (clues->pid)
			try_links(search);
		search->needs_inode = false;
	}
	try_held(search);
	/* Some file systems show one inode in the list of mappings, and another to stat(2). */
	if (clues->build_id_size || !clues->inode) {
		try_named(search);
		if (clues->pid)
			try_links(search);
	}

	const int error = search->error;

	if (clues->build_id_size || !clues->pid)
		try_folders(search);
	if (!search->found && search->catalog->config.fetches_modules && fuw_server_fetch && *clues->path == '/')
		try_server(search);
	search->error = error;
}

struct module_file *catalog_lost(struct catalog *catalog, const struct file_clues *clues, int error)
{
	struct module_file *file = catalog_find(catalog, clues->path, clues->build_id, clues->build_id_size);

	return file && file->error ? file : catalog_add(catalog, clues, error);
}

struct module_file *catalog_take_only(struct catalog *catalog, const struct file_clues *clues, const char *path,
				      int *error)
{
	struct file_search search = {.catalog = catalog, .clues = clues, .error = -ENOENT};

	try_path(&search, format_string("%s", path));
	*error = search.error;
	return search.found;
}

struct module_file *catalog_take(struct catalog *catalog, const struct file_clues *clues, int fd)
{
	struct file_search search = {.catalog = catalog, .clues = clues, .error = -ENOENT};
	const size_t known = catalog->files.count;

	if (clues->build_id_size > FUW_BUILD_ID_MAX)
		return catalog_lost(catalog, &(struct file_clues){.path = clues->path}, -ESTALE);
	if (fd >= 0) {
		char *path = clues->pid ? format_string("/proc/%d/root%s", clues->pid, clues->path)
					: format_string("%s", clues->path);

		try_descriptor(&search, fd, path);
		free(path);
	}
	if (!search.found && strcmp(clues->path, VDSO_NAME) == 0)
		try_own_vdso(&search);
	if (!search.found)
		search_everywhere(&search);

	struct module_file *file = search.found;

	if (!file)
		return catalog_lost(catalog, clues, search.error);
	if (catalog->files.count == known || !clues->pid || *file->path != '/')
		return file;

	const bool is_ours_too = module_file_is_at(file, file->path);
	char *root = has_other_mounts(clues->pid) ? format_string("/proc/%d/root", clues->pid) : NULL;

	if (clues->root)
		copy_debug_file(file, clues->root);
	else if (root && (is_ours_too || !catalog->config.is_brief))
		copy_debug_file(file, root);
	if (!is_ours_too) {
		file->source.root = root;
		return file;
	}
	/* This name outlasts the process. */
	free(file->found_path);
	file->found_path = format_string("%s", file->path);
	free(root);
	return file;
}
