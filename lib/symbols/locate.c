#include "symbols/locate.h"

#include "symbols/own_files.h"
#include "symbols/shortage.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum { SHOWN_ID_BYTES = 8, SHOWN_ID_SIZE = 2 * SHOWN_ID_BYTES + 1 };

struct wanted_file {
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

/*
 * Without a build id, only the code tells whether the file is still the one that was loaded. Execute-only code cannot
 * be read, so there the constants stand in, which include the unwind data.
 */
static bool has_loaded_code(const struct elf_file *file, const struct fuw_module *loaded)
{
	uint32_t compared = PF_X;
	bool has_any = false;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_X)) == PF_X)
			compared = PF_R;
	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		const struct bytes stored = fuw_bytes_from(file->image, segment.p_offset);
		const void *bytes = (const void *)(loaded->bias + segment.p_vaddr);

		if (segment.p_type != PT_LOAD || !(segment.p_flags & compared) || !segment.p_filesz ||
		    (compared == PF_R && segment.p_flags & PF_W))
			continue;
		if (stored.size < segment.p_filesz || !fuw_readable(bytes, segment.p_filesz) ||
		    memcmp(bytes, stored.data, segment.p_filesz) != 0)
			return false;
		has_any = true;
	}
	return has_any;
}

/* Given what opening a file gave: keeps it only if it is the right one. */
static int judge(struct wanted_file *wanted, int status)
{
	const struct elf_file *file = wanted->file;

	if (status != 0)
		return status;
	if (wanted->build_id.size ? fuw_elf_has_build_id(file, wanted->build_id)
				  : !wanted->loaded || (!file->build_id.size && has_loaded_code(file, wanted->loaded)))
		return 0;
	if (!*wanted->other_id)
		show_id(wanted->other_id, file->build_id);
	fuw_elf_close(wanted->file);
	wanted->file = NULL;
	return -ESTALE;
}

static void try_own_vdso(struct wanted_file *wanted, const char *name)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	const size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;

	if (header && (wanted->build_id.size || wanted->loaded) && fuw_readable(header, size))
		judge(wanted, fuw_elf_copy(name, (struct bytes){(const uint8_t *)header, size}, &wanted->file));
}

static bool try_own_path(void *arg, const char *path)
{
	struct wanted_file *wanted = arg;

	if (judge(wanted, fuw_elf_open(path, &wanted->file)) != 0)
		return false;

	/* Its debug file lies beside the path that it was loaded from, and not under /proc. */
	char *name = strncmp(path, "/proc/self/", 11) == 0 ? fuw_checked(strdup(wanted->loaded->path)) : NULL;

	if (name) {
		free(wanted->file->path);
		wanted->file->path = name;
	}
	return true;
}

static void try_own_memory(struct symbols_module *module, struct wanted_file *wanted, const char *path)
{
	if (!fuw_shortage() && fuw_own_copy(wanted->loaded, &wanted->file) == 0)
		fuw_module_warn(
			module,
			"%s was deleted or replaced, so only its exported functions have names; put that build or its debug file in a debug folder",
			path);
}

static void try_other_places(struct symbols_module *module, struct wanted_file *wanted, const char *path)
{
	if (!strchr(path, '/'))
		try_own_vdso(wanted, path);
	if (!wanted->file && wanted->loaded)
		fuw_own_paths(wanted->loaded, try_own_path, wanted);
	if (!wanted->file)
		wanted->file = fuw_find_by_build_id(fuw_module_search(module), path, wanted->build_id);
	if (!wanted->file && wanted->loaded)
		try_own_memory(module, wanted, path);
}

static void warn_of_failure(struct symbols_module *module, const struct wanted_file *wanted, const char *path,
			    int status)
{
	char wanted_id[SHOWN_ID_SIZE], cause[128];

	show_id(wanted_id, wanted->build_id);
	if (status == -ESTALE && !wanted->build_id.size)
		fuw_module_warn(module,
				"%s differs from the code that is loaded, and is not used; put the old file back",
				path);
	else if (status == -ESTALE)
		fuw_module_warn(
			module,
			"%s is another build (build id %s, wanted %s), and is not used; put the right build or its debug file in a debug folder",
			path, wanted->other_id, wanted_id);
	else if (status == -ENOEXEC)
		fuw_module_warn(module, "%s is not an ELF program or library; check the path", path);
	else
		fuw_module_warn(module, "%s: %s; %s", path, strerror_r(-status, cause, sizeof cause),
				wanted->build_id.size ? "put it or its debug file in a debug folder"
						      : "check the path");
}

static int open_given(const struct module_request *request, const char *path, struct elf_file **file)
{
	const struct fuw_location *location = request->location;
	const struct module_source *source = request->source;
	const char *root = source ? source->root : NULL;
	int status;

	if (location->image)
		status = fuw_elf_copy(path, (struct bytes){location->image, location->image_size}, file);
	else
		status = root ? fuw_elf_open_under(root, path, file) : fuw_elf_open(path, file);
	if (!*file)
		return status;
	(*file)->is_under_root = root != NULL;
	if ((*file)->header.e_type == ET_EXEC || (*file)->header.e_type == ET_DYN)
		return 0;
	/* The addresses of an object file all start at 0, and its DWARF is not relocated. */
	fuw_elf_close(*file);
	*file = NULL;
	return -ENOEXEC;
}

static int open_generated(struct symbols_module *module, const char *path)
{
	const int status = fuw_generated_read(&module->generated, path, JIT_ANY_OWNER);
	const bool has_code = module->generated.file && fuw_jit_code(module->generated.file, 0);

	if (status != 0 || !has_code)
		fuw_module_warn(module, "%s %s; have the runtime write it again", path,
				has_code ? "is damaged, so later code has no names"
					 : "lists no code, as a perf map or a jitdump of this machine would");
	return has_code ? 0 : -ENOEXEC;
}

static int open_at_path(struct symbols_module *module, const struct module_request *request, const char *path)
{
	const struct fuw_location *location = request->location;
	struct wanted_file wanted = {
		request->loaded, {location->build_id, location->build_id ? location->build_id_size : 0}, NULL, ""};
	const int status = judge(&wanted, open_given(request, path, &wanted.file));

	if (status == -ENOEXEC && !location->image && !request->source && !request->loaded && fuw_is_jit_path(path))
		return open_generated(module, path);
	if (!wanted.file && module->root && wanted.build_id.size)
		judge(&wanted, fuw_elf_open(path, &wanted.file));
	if (!wanted.file)
		try_other_places(module, &wanted, path);
	if (!wanted.file) {
		warn_of_failure(module, &wanted, path, status);
		return status;
	}
	fuw_module_start(module, wanted.file);
	return 0;
}

int fuw_locate_module(struct symbols_module *module, const struct module_request *request)
{
	const char *sysroot = module->config->sysroot, *given = request->location->module;
	char *path;

	if (asprintf(&path, "%s%s", sysroot && !request->loaded && *given == '/' ? sysroot : "", given) < 0)
		return fuw_shortage_check() ? -ENOMEM : -ENAMETOOLONG;

	const int status = open_at_path(module, request, path);

	free(path);
	return status;
}
