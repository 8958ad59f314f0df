/* The libraries that the loader would load for a file, by the rules of ld.so(8). */
#include "common/memory.h"
#include "common/message.h"
#include "tables/compile/loader_folders.h"
#include "tables/compile/source.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MODULES_MAX = 16384, NAMES_MAX = 4096 };

struct dependency {
	char *path, *origin;
	struct path_list needed, search; /* search: its DT_RUNPATH, or else its DT_RPATH */
	const struct dependency *parent;
	bool has_runpath;
};

struct closure {
	char *root;
	const char *cpu;
	uint16_t elf_machine;
	struct dependency **modules;
	size_t count, capacity;
	struct path_list names; /* that need no search any more */
	struct path_list environment, system;
	char *interpreter;
	bool is_musl;
};

static const char *string_at(struct section strings, uint64_t offset)
{
	if (offset >= strings.size || !memchr(strings.data + offset, 0, strings.size - offset))
		return NULL;
	return (const char *)strings.data + offset;
}

static struct section segment_bytes(const struct image *image, uint32_t type)
{
	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == type)
			return fuw_image_bytes_at(image, image->segments[i].p_vaddr);
	return (struct section){0};
}

/* The length of $NAME or ${NAME} at the text's start, or 0. */
static size_t token_length(const char *text, const char *name)
{
	const size_t length = strlen(name);

	if (text[0] == '$' && text[1] == '{')
		return strncmp(text + 2, name, length) == 0 && text[2 + length] == '}' ? length + 3 : 0;
	if (text[0] != '$' || strncmp(text + 1, name, length) != 0)
		return 0;
	return isalnum((unsigned char)text[1 + length]) || text[1 + length] == '_' ? 0 : length + 1;
}

/* Adds the host's path for one that a module names. What $LIB means is built into the loader, so each is tried. */
static void add_expanded(const struct closure *closure, const struct dependency *module, const char *text,
			 struct path_list *list)
{
	char *multiarch = format_string("lib/%s-linux-gnu", closure->cpu);
	const char *const libs[] = {multiarch, "lib64", "lib"};
	bool has_lib = true;

	for (size_t i = 0; i < sizeof libs / sizeof *libs && has_lib; i++) {
		char path[PATH_MAX];
		size_t size = (size_t)snprintf(path, sizeof path, "%s", *text == '/' ? closure->root : "");

		has_lib = false;
		for (const char *at = text; *at && size < sizeof path;) {
			const size_t origin = token_length(at, "ORIGIN"), lib = token_length(at, "LIB");
			const size_t platform = token_length(at, "PLATFORM");
			const char letter[] = {*at, '\0'};
			const char *part = origin ? module->origin : lib ? libs[i] : platform ? closure->cpu : letter;

			size += (size_t)snprintf(path + size, sizeof path - size, "%s", part);
			at += part == letter ? 1 : origin + lib + platform;
			has_lib |= lib != 0;
		}
		if (size < sizeof path)
			path_list_add(list, format_string("%s", path));
	}
	free(multiarch);
}

static void add_search_path(const struct closure *closure, const struct dependency *module, const char *text,
			    const char *separators, struct path_list *list)
{
	struct path_list parts = {0};

	path_list_split(&parts, text, separators);
	for (size_t i = 0; i < parts.count && i < NAMES_MAX; i++)
		add_expanded(closure, module, parts.paths[i], list);
	path_list_free(&parts);
}

static bool next_tag(struct section *dynamic, Elf64_Dyn *entry)
{
	if (dynamic->size < sizeof *entry)
		return false;
	memcpy(entry, dynamic->data, sizeof *entry);
	dynamic->data += sizeof *entry;
	dynamic->size -= sizeof *entry;
	return entry->d_tag != DT_NULL;
}

static void read_dynamic(struct closure *closure, struct dependency *module, const struct image *image)
{
	const struct section dynamic = segment_bytes(image, PT_DYNAMIC);
	const char *runpath = NULL, *rpath = NULL, *soname = NULL;
	struct section strings = {0};
	Elf64_Dyn entry;

	for (struct section rest = dynamic; next_tag(&rest, &entry);)
		if (entry.d_tag == DT_STRTAB)
			strings = fuw_image_bytes_at(image, entry.d_un.d_ptr);
	for (struct section rest = dynamic; next_tag(&rest, &entry) && module->needed.count < NAMES_MAX;) {
		const char *text = string_at(strings, entry.d_un.d_val);

		if (text && (entry.d_tag == DT_NEEDED || entry.d_tag == DT_FILTER))
			path_list_add(&module->needed, format_string("%.*s", PATH_MAX, text));
		else if (entry.d_tag == DT_SONAME)
			soname = text;
		else if (entry.d_tag == DT_RUNPATH)
			runpath = text;
		else if (entry.d_tag == DT_RPATH)
			rpath = text;
	}
	if (soname)
		path_list_add(&closure->names, format_string("%s", soname));
	module->has_runpath = runpath != NULL;
	add_search_path(closure, module, runpath ? runpath : rpath, ":", &module->search);
}

/* A library's $ORIGIN is the folder where it was found, even if that was a link. The program's is where it is. */
static void add_module(struct closure *closure, const struct dependency *parent, const char *found,
		       const struct source *source)
{
	struct dependency *module = allocate(1, sizeof *module);
	const char *place = parent ? found : source->path, *slash = strrchr(place, '/');

	module->parent = parent;
	module->path = format_string("%s", source->path);
	module->origin = slash ? format_string("%.*s", (int)(slash - place), place) : format_string(".");
	read_dynamic(closure, module, &source->image);
	closure->modules =
		reserve(closure->modules, &closure->capacity, closure->count + 1, sizeof(struct dependency *));
	closure->modules[closure->count++] = module;
}

static void take_program(struct closure *closure, const struct source *source)
{
	const char *interpreter = string_at(segment_bytes(&source->image, PT_INTERP), 0);

	closure->elf_machine = source->image.elf_machine;
	closure->cpu = closure->elf_machine == EM_X86_64 ? "x86_64" : "aarch64";
	closure->interpreter = interpreter ? format_string("%s", interpreter) : NULL;
}

static bool is_listed(const struct closure *closure, const char *path)
{
	for (size_t i = 0; i < closure->count; i++)
		if (strcmp(closure->modules[i]->path, path) == 0)
			return true;
	return false;
}

/* Like the loader, passes over a file for another machine. parent is NULL for the program. */
static bool try_file(struct closure *closure, const struct dependency *parent, const char *path)
{
	static const struct compile_options quiet = {.quiet_skips = true, .quiet_errors = true};
	char *real = closure->count < MODULES_MAX ? resolve_in_root(closure->root, path) : NULL;
	bool is_found = real && is_listed(closure, real);
	struct source source;

	if (real && !is_found) {
		is_found = source_open(&source, real, &quiet) == COMPILE_DONE;
		if (is_found && !parent)
			take_program(closure, &source);
		is_found = is_found && source.image.elf_machine == closure->elf_machine;
		if (is_found)
			add_module(closure, parent, path, &source);
		source_close(&source);
	}
	free(real);
	return is_found;
}

/* Takes every glibc-hwcaps variant too: which one is loaded depends on the processor that runs the program. */
static bool try_folders(struct closure *closure, const struct dependency *parent, const struct path_list *folders,
			const char *name, bool *has_variant)
{
	static const char *const variants[] = {"glibc-hwcaps/x86-64-v4/", "glibc-hwcaps/x86-64-v3/",
					       "glibc-hwcaps/x86-64-v2/", ""};

	for (size_t i = 0; i < folders->count; i++) {
		for (size_t j = 0; j < sizeof variants / sizeof *variants; j++) {
			char *path = format_string("%s/%s%s", folders->paths[i], variants[j], name);
			const bool is_found = try_file(closure, parent, path);

			free(path);
			if (is_found && !*variants[j])
				return true;
			*has_variant |= is_found;
		}
	}
	return false;
}

static bool try_named_path(struct closure *closure, const struct dependency *module, const char *name)
{
	struct path_list paths = {0};
	bool is_found = false;

	add_expanded(closure, module, name, &paths);
	for (size_t i = 0; i < paths.count && !is_found; i++)
		is_found = try_file(closure, module, paths.paths[i]);
	path_list_free(&paths);
	return is_found;
}

static bool find_library(struct closure *closure, const struct dependency *module, const char *name)
{
	bool has_variant = false;

	if (strchr(name, '/'))
		return try_named_path(closure, module, name);
	if (path_list_has(&closure->names, name))
		return true;
	path_list_add(&closure->names, format_string("%s", name));
	for (const struct dependency *user = module; user && !module->has_runpath; user = user->parent)
		if (!user->has_runpath && try_folders(closure, module, &user->search, name, &has_variant))
			return true;
	if (try_folders(closure, module, &closure->environment, name, &has_variant))
		return true;
	for (const struct dependency *user = module; user; user = closure->is_musl ? user->parent : NULL)
		if (user->has_runpath && try_folders(closure, module, &user->search, name, &has_variant))
			return true;
	return try_folders(closure, module, &closure->system, name, &has_variant) || has_variant;
}

static bool require(struct closure *closure, const struct dependency *module, const char *name, bool quiet)
{
	if (find_library(closure, module, name))
		return true;
	if (!quiet)
		message("cannot find %s, which %s needs; %s", name, module->path,
			*closure->root ? "put it into the sysroot" : "set LD_LIBRARY_PATH, or give --sysroot");
	return false;
}

static bool load_all(struct closure *closure, bool quiet)
{
	const struct dependency *program = closure->modules[0];
	bool is_complete = !closure->interpreter || require(closure, program, closure->interpreter, quiet);

	closure->is_musl = closure->interpreter && strstr(closure->interpreter, "ld-musl-");
	if (closure->is_musl) { /* its loader is its C library */
		path_list_add(&closure->names, format_string("libc.so"));
		path_list_add(&closure->names, format_string("libc.musl-%s.so.1", closure->cpu));
	}
	if (!*closure->root)
		add_search_path(closure, program, getenv("LD_LIBRARY_PATH"), ":;", &closure->environment);
	list_loader_folders(closure->root, closure->cpu, closure->is_musl, &closure->system);
	for (size_t i = 0; i < closure->count; i++)
		for (size_t j = 0; j < closure->modules[i]->needed.count; j++)
			is_complete &=
				require(closure, closure->modules[i], closure->modules[i]->needed.paths[j], quiet);
	return is_complete;
}

bool list_dependencies(const char *path, const char *sysroot, bool quiet, struct path_list *list)
{
	struct closure closure = {.root = canonical_root(sysroot)};
	/* What is no program loads nothing; compiling it says what it is. */
	const bool is_complete = !try_file(&closure, NULL, path) || load_all(&closure, quiet);

	for (size_t i = 0; i < closure.count; i++) {
		struct dependency *module = closure.modules[i];

		if (i)
			path_list_add(list, module->path);
		else
			free(module->path);
		path_list_free(&module->needed);
		path_list_free(&module->search);
		free(module->origin);
		free(module);
	}
	path_list_free(&closure.names);
	path_list_free(&closure.environment);
	path_list_free(&closure.system);
	free(closure.modules);
	free(closure.interpreter);
	free(closure.root);
	return is_complete;
}
