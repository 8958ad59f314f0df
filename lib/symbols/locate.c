#include "symbols/locate.h"

#include "self/crash/mapped_path.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum { SHOWN_ID_BYTES = 8, SHOWN_ID_SIZE = 2 * SHOWN_ID_BYTES + 1 };

struct request {
	const struct fuw_module *loaded;
	struct bytes build_id;
	struct elf_file *file;
	char other_id[SHOWN_ID_SIZE]; /* of the first file that was refused */
};

static void show_id(char text[SHOWN_ID_SIZE], struct bytes id)
{
	snprintf(text, SHOWN_ID_SIZE, "none");
	for (size_t i = 0; i < id.size && i < SHOWN_ID_BYTES; i++)
		snprintf(text + 2 * i, 3, "%02x", id.data[i]);
}

/* Without a build id, only the code tells whether the file is still the one that was loaded. */
static bool has_loaded_code(const struct elf_file *file, const struct fuw_module *loaded)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		const struct bytes stored = fuw_bytes_from(file->image, segment.p_offset);
		const void *code = (const void *)(loaded->bias + segment.p_vaddr);

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_filesz &&
		    (stored.size < segment.p_filesz || !fuw_readable(code, segment.p_filesz) ||
		     memcmp(code, stored.data, segment.p_filesz) != 0))
			return false;
	}
	return true;
}

/* Given what opening a file gave: keeps it only if it is the right one. */
static int judge(struct request *request, int status)
{
	const struct elf_file *file = request->file;

	if (status != 0)
		return status;
	if (request->build_id.size
		    ? fuw_elf_has_build_id(file, request->build_id)
		    : !request->loaded || (!file->build_id.size && has_loaded_code(file, request->loaded)))
		return 0;
	if (!*request->other_id)
		show_id(request->other_id, file->build_id);
	fuw_elf_close(request->file);
	request->file = NULL;
	return -ESTALE;
}

static int try_file(struct request *request, const char *path)
{
	return judge(request, fuw_elf_open(path, &request->file));
}

static void try_own_vdso(struct request *request, const char *name)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	const size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;

	if (header && (request->build_id.size || request->loaded) && fuw_readable(header, size))
		judge(request, fuw_elf_copy(name, (struct bytes){(const uint8_t *)header, size}, &request->file));
}

/* The kernel knows where a loaded file is after it was moved, or the working folder changed. */
static void try_mapped_path(struct request *request)
{
	char *path = malloc(MAPPED_PATH_ROOM);

	if (!path)
		return;
	fuw_mapped_path(request->loaded->start, path);
	try_file(request, path);
	free(path);
}

static void try_other_places(struct symbols_module *module, struct request *request, const char *path)
{
	if (!strchr(path, '/'))
		try_own_vdso(request, path);
	if (!request->file && request->loaded)
		try_mapped_path(request);
	if (!request->file && request->loaded)
		try_file(request, "/proc/self/exe");
	if (!request->file)
		request->file = fuw_find_by_build_id(fuw_module_search(module), path, request->build_id);
}

static void warn_of_failure(struct symbols_module *module, const struct request *request, const char *path, int status)
{
	char wanted[SHOWN_ID_SIZE], cause[128];

	show_id(wanted, request->build_id);
	if (status == -ESTALE && !request->build_id.size)
		fuw_module_warn(module,
				"%s differs from the code that is loaded, and is not used; put the old file back",
				path);
	else if (status == -ESTALE)
		fuw_module_warn(
			module,
			"%s is another build (build id %s, wanted %s), and is not used; put the right build or its debug file in a debug folder",
			path, request->other_id, wanted);
	else if (status == -ENOEXEC)
		fuw_module_warn(module, "%s is not an ELF program or library; check the path", path);
	else
		fuw_module_warn(module, "%s: %s; %s", path, strerror_r(-status, cause, sizeof cause),
				request->build_id.size ? "put it or its debug file in a debug folder"
						       : "check the path");
}

int fuw_locate_module(struct symbols_module *module, const struct fuw_location *location,
		      const struct fuw_module *loaded)
{
	struct request request = {
		loaded, {location->build_id, location->build_id ? location->build_id_size : 0}, NULL, ""};
	const char *root =
		module->config->sysroot && !loaded && *location->module == '/' ? module->config->sysroot : "";
	char *path;
	int status;

	if (asprintf(&path, "%s%s", root, location->module) < 0)
		return -ENOMEM;
	if (location->image)
		status = judge(&request, fuw_elf_copy(path, (struct bytes){location->image, location->image_size},
						      &request.file));
	else
		status = try_file(&request, path);
	/* The addresses of an object file all start at 0, and its DWARF is not relocated. */
	if (request.file && request.file->header.e_type != ET_EXEC && request.file->header.e_type != ET_DYN) {
		fuw_elf_close(request.file);
		request.file = NULL;
		status = -ENOEXEC;
	}
	if (!request.file)
		try_other_places(module, &request, path);
	if (!request.file)
		warn_of_failure(module, &request, path, status);
	free(path);
	module->file = request.file;
	return request.file ? 0 : status;
}
