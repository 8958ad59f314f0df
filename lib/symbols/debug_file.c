#include "symbols/debug_file.h"

#include "symbols/shortage.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { BUILD_ID_LIMIT = 64 };

/* One search: what the file must be, and the first that was. */
struct hunt {
	const struct debug_search *search;
	struct bytes build_id; /* without one, the checksum decides */
	uint32_t checksum;
	const struct elf_file *module; /* NULL, or the file whose debug data is wanted */
	split_file_acceptor *accept;   /* NULL, or what decides in place of those */
	void *accept_arg;
	struct elf_file *found;
};

/* What a file says of the one that dwz made for it. */
struct shared_link {
	const char *name;
	struct bytes id;
};

static const char *sysroot_of(const struct debug_search *search)
{
	return search->sysroot ? search->sysroot : "";
}

/* The contents of .debug_sup: a version, a flag, a name, and an id after its length. */
static struct shared_link standard_link(struct elf_file *file, bool of_shared_file)
{
	const struct bytes link = fuw_elf_bytes(file, ".debug_sup");
	const uint8_t *end =
		link.size > 4 && link.data[2] == of_shared_file ? memchr(link.data + 3, 0, link.size - 4) : NULL;

	if (!end || end[1] >= 0x80 || end[1] > link.data + link.size - end - 2)
		return (struct shared_link){0};
	return (struct shared_link){(const char *)link.data + 3, {end + 2, end[1]}};
}

static bool is_right(const struct hunt *hunt, struct elf_file *file)
{
	if (hunt->accept)
		return hunt->accept(hunt->accept_arg, file);
	if (hunt->build_id.size && file->build_id.size)
		return fuw_elf_has_build_id(file, hunt->build_id);
	if (hunt->module)
		return hunt->checksum && crc32_z(0, file->image.data, file->image.size) == hunt->checksum;

	const struct bytes id = standard_link(file, true).id;

	return id.size && id.size == hunt->build_id.size && memcmp(id.data, hunt->build_id.data, id.size) == 0;
}

/* A module's name may lead back to the module, or to a copy that is as stripped. */
static bool adds_something(const struct elf_file *file, const struct elf_file *module)
{
	return fuw_elf_section(file, ".debug_info") || fuw_elf_section(file, ".debug_frame") ||
	       (fuw_elf_section(file, ".symtab") && !fuw_elf_section(module, ".symtab"));
}

static void judge(struct hunt *hunt, struct elf_file *file, bool tells_of_refusal)
{
	if (!hunt->module || adds_something(file, hunt->module)) {
		if (is_right(hunt, file)) {
			hunt->found = file;
			return;
		}
		if (tells_of_refusal && hunt->search->refuse)
			hunt->search->refuse(hunt->search->refuse_arg, file->path);
	}
	fuw_elf_close(file);
}

__attribute__((format(printf, 2, 3))) static void try_path(struct hunt *hunt, const char *format, ...)
{
	const char *root = hunt->search->root;
	char path[PATH_MAX];
	struct elf_file *file;
	va_list arguments;

	if (hunt->found)
		return;
	va_start(arguments, format);

	const int length = vsnprintf(path, sizeof path, format, arguments);

	va_end(arguments);
	if (length < 0 || length >= (int)sizeof path)
		return;
	if (root && fuw_elf_open_under(root, path, &file) == 0)
		judge(hunt, file, true);
	/* It is no surprise when our own file of that name is another build than a container's. */
	if (!hunt->found && fuw_elf_open(path, &file) == 0)
		judge(hunt, file, !root);
}

static void try_server(struct hunt *hunt, enum served_file kind, const char *name)
{
	struct file_server *server = hunt->search->server;
	char *path = !hunt->found && server && fuw_server_fetch && !fuw_shortage()
			     ? fuw_server_fetch(server, kind, hunt->build_id, basename(name))
			     : NULL;

	if (path)
		try_path(hunt, "%s", path);
	free(path);
}

/* Tries FOLDER/first/last in every debug folder. */
static void try_folders(struct hunt *hunt, const char *first, const char *last)
{
	const struct debug_search *search = hunt->search;

	for (size_t i = 0; i < search->folder_count; i++)
		try_path(hunt, "%s%s/%s", search->folders[i], first, last);
	if (search->sysroot)
		try_path(hunt, "%s/usr/lib/debug%s/%s", search->sysroot, first, last);
	try_path(hunt, "/usr/lib/debug%s/%s", first, last);
}

static void try_build_id(struct hunt *hunt, const char *suffix)
{
	char name[2 * BUILD_ID_LIMIT + sizeof "/.debug"], *at = name;

	if (hunt->build_id.size < 2 || hunt->build_id.size > BUILD_ID_LIMIT)
		return;
	for (size_t i = 0; i < hunt->build_id.size; i++)
		at += sprintf(at, "%02x%s", hunt->build_id.data[i], i ? "" : "/");
	sprintf(at, "%s", suffix);
	try_folders(hunt, "/.build-id", name);
}

/* Files that were merely copied into one of the extra folders. */
static void try_copies(struct hunt *hunt, const char *path)
{
	for (size_t i = 0; i < hunt->search->folder_count; i++) {
		try_path(hunt, "%s/%s.debug", hunt->search->folders[i], basename(path));
		try_path(hunt, "%s/%s", hunt->search->folders[i], basename(path));
	}
}

static void try_debug_link(struct hunt *hunt)
{
	const struct elf_file *module = hunt->module;
	const struct elf_section *section = fuw_elf_section(module, ".gnu_debuglink");

	if (!section || section->header.sh_size < 8 ||
	    fuw_elf_contents_size(module, section) != section->header.sh_size ||
	    section->header.sh_flags & SHF_COMPRESSED)
		return;

	const char *name = (const char *)module->image.data + section->header.sh_offset;
	const size_t checksum_at = section->header.sh_size - sizeof hunt->checksum;
	char *folder = fuw_elf_folder(module),
	     *root = hunt->search->sysroot ? fuw_checked(realpath(hunt->search->sysroot, NULL)) : NULL;

	if (folder && memchr(name, 0, checksum_at)) {
		const size_t root_length =
			root && strncmp(folder, root, strlen(root)) == 0 && root[1] ? strlen(root) : 0;

		memcpy(&hunt->checksum, name + checksum_at, sizeof hunt->checksum);
		try_path(hunt, "%s/%s", folder, name);
		try_path(hunt, "%s/.debug/%s", folder, name);
		try_folders(hunt, folder + root_length, name);
		try_folders(hunt, "", name);
	}
	free(folder);
	free(root);
}

struct elf_file *fuw_find_debug_file(const struct debug_search *search, const struct elf_file *module)
{
	struct hunt hunt = {.search = search, .build_id = module->build_id, .module = module};

	try_build_id(&hunt, ".debug");
	try_build_id(&hunt, "/debug"); /* in perf's cache of files */
	if (!hunt.found)
		try_debug_link(&hunt);
	if (module->build_id.size)
		try_copies(&hunt, module->path);
	try_server(&hunt, SERVED_DEBUG_FILE, module->path);
	return hunt.found;
}

struct elf_file *fuw_find_by_build_id(const struct debug_search *search, const char *path, struct bytes build_id)
{
	struct hunt hunt = {.search = search, .build_id = build_id};

	if (!build_id.size)
		return NULL;
	/* The module itself comes first: it has the code, and leads to its debug file. */
	try_build_id(&hunt, "");
	try_build_id(&hunt, "/elf"); /* this and the next are in perf's cache of files */
	try_build_id(&hunt, "/vdso");
	try_build_id(&hunt, ".debug");
	try_copies(&hunt, path);
	try_server(&hunt, SERVED_MODULE, path);
	try_server(&hunt, SERVED_DEBUG_FILE, path);
	return hunt.found;
}

static struct shared_link shared_link_of(struct elf_file *file)
{
	const struct bytes link = fuw_elf_bytes(file, ".gnu_debugaltlink");
	const uint8_t *end = link.size ? memchr(link.data, 0, link.size) : NULL;

	if (!end)
		return standard_link(file, false);
	return (struct shared_link){(const char *)link.data, {end + 1, (size_t)(link.data + link.size - end - 1)}};
}

bool fuw_needs_shared_file(struct elf_file *file)
{
	return shared_link_of(file).name != NULL;
}

struct elf_file *fuw_find_shared_file(const struct debug_search *search, struct elf_file *file)
{
	const struct shared_link link = shared_link_of(file);
	struct hunt hunt = {.search = search, .build_id = link.id};

	if (!link.name)
		return NULL;

	char *folder = fuw_elf_folder(file);
	const char *in_dwz_folder = strstr(link.name, "/.dwz/");

	try_build_id(&hunt, ".debug");
	if (*link.name == '/')
		try_path(&hunt, "%s%s", sysroot_of(search), link.name);
	else if (folder)
		try_path(&hunt, "%s/%s", folder, link.name);
	if (in_dwz_folder)
		try_folders(&hunt, "", in_dwz_folder + 1);
	if (folder)
		try_path(&hunt, "%s/%s", folder, basename(link.name));
	try_copies(&hunt, link.name);
	try_server(&hunt, SERVED_DEBUG_FILE, link.name);
	free(folder);
	return hunt.found;
}

struct elf_file *fuw_find_split_file(const struct debug_search *search, const struct elf_file *module,
				     const char *build_folder, const char *name, split_file_acceptor *accept, void *arg)
{
	struct hunt hunt = {.search = search, .accept = accept, .accept_arg = arg};
	char *folder = fuw_elf_folder(module), package[PATH_MAX];

	snprintf(package, sizeof package, "%s.dwp", module->path);
	try_path(&hunt, "%s", package);
	try_copies(&hunt, package);
	if (*name == '/' || !build_folder)
		try_path(&hunt, "%s", name);
	else
		try_path(&hunt, "%s/%s", build_folder, name);
	if (folder) {
		try_path(&hunt, "%s/%s", folder, name);
		try_path(&hunt, "%s/%s", folder, basename(name));
	}
	try_folders(&hunt, "", name);
	try_copies(&hunt, name);
	free(folder);
	return hunt.found;
}
