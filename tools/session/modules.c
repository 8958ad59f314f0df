#include "session/modules.h"

#include "common/output.h"
#include "core/base/hash.h"
#include "fastunwind-symbols.h"
#include "preload/common/protocol.h"
#include "tables/compile/source.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* Descriptors are needed for processes too. */
enum { MAX_HELD_FILES = 512 };

struct module_file {
	uint32_t path; /* a string */
	int fd;	       /* or -1 */
	uint64_t version;
	bool compiled;
};

static const struct compile_options quiet = {.quiet_skips = true, .quiet_errors = true};

static char *cache_folder(void)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (cache && *cache == '/')
		return format_string("%s/fastunwind/tables", cache);
	return home && *home == '/' ? format_string("%s/.cache/fastunwind/tables", home) : NULL;
}

char *module_files_open_cache(struct module_files *files, struct recording *recording)
{
	const char *others = getenv("FASTUNWIND_PATH");
	char *folder = cache_folder();

	if (folder && !strchr(folder, ':') && make_folders(folder)) {
		files->cache = folder;
		return others && *others ? format_string("%s:%s", others, folder) : format_string("%s", folder);
	}
	free(folder);
	recording_note(recording,
		       "no tables were compiled, so captures were slower and stop in code without unwind data; "
		       "set XDG_CACHE_HOME to a writable folder with no colon in its path");
	return NULL;
}

/* Changes when the file is replaced or written to. 0 when there is no such file. */
static uint64_t version_of(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return 0;

	const uint64_t facts[] = {status.st_dev, status.st_ino, (uint64_t)status.st_size,
				  (uint64_t)status.st_mtim.tv_sec, (uint64_t)status.st_mtim.tv_nsec};

	return fuw_hash(facts, sizeof facts, 0) | 1;
}

void module_files_add(struct module_files *files, struct recording *recording, const char *path, bool needs_table)
{
	const uint32_t string = recording_string(recording, path);
	const uint64_t version = version_of(path);

	if (!version)
		return;

	const uint32_t at = index_intern(&files->index, version, string, files->files.count);

	if (at == files->files.count)
		APPEND(files->files,
		       (struct module_file){.path = string,
					    .version = version,
					    .fd = at < MAX_HELD_FILES ? open(path, O_RDONLY | O_CLOEXEC) : -1});
	if (!needs_table || !files->cache || files->files.at[at].compiled)
		return;
	files->files.at[at].compiled = true;
	if (compile_into_folder(path, files->cache, &quiet) == COMPILE_FAILED)
		recording_note(recording, "%s got no table, so its .eh_frame was used; `fastunwind compile` says why",
			       path);
}

void module_files_free(struct module_files *files)
{
	for (size_t i = 0; i < files->files.count; i++)
		if (files->files.at[i].fd >= 0)
			close(files->files.at[i].fd);
	free(files->files.at);
	free(files->cache);
	index_free(&files->index);
	*files = (struct module_files){0};
}

/* Where one module's names come from. */
struct origin {
	bool looked_for, found;
	struct fuw_location location;
	uint8_t build_id[FUW_BUILD_ID_MAX];
	char held_path[32];
	struct source file; /* opened for the first frame that has no name */
	bool has_cfi;
};

/* The symbolizer's warnings would be about places that were only tried. Modules without names get a note instead. */
static void ignore_warning(void *arg, const char *text)
{
	(void)arg;
	(void)text;
}

static int try_origin(struct fuw_symbolizer *symbolizer, struct origin *origin)
{
	struct fuw_symbol *symbol;
	const int result = fuw_symbolize_location(symbolizer, &origin->location, FUW_FRAME_INTERRUPTED, &symbol);

	fuw_symbol_free(symbol);
	origin->found = result == 0;
	return result;
}

static void locate(struct origin *origin, const char *path, const char *build_id)
{
	const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size = 0;

	for (; size < sizeof origin->build_id && build_id[0] && build_id[1]; build_id += 2)
		origin->build_id[size++] = (uint8_t)strtoul((char[]){build_id[0], build_id[1], '\0'}, NULL, 16);
	origin->location = (struct fuw_location){.size = sizeof origin->location,
						 .module = path,
						 .build_id = size ? origin->build_id : NULL,
						 .build_id_size = size};
	if (vdso && strcmp(path, VDSO_PATH) == 0) {
		origin->location.image = vdso;
		origin->location.image_size = vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize;
	}
}

/* Without a build id, only its size and date tell that a file is no longer the one that ran. */
static bool has_changed(const struct module_files *files, uint32_t string, const char *path)
{
	uint64_t version = version_of(path);

	for (size_t i = 0; i < files->files.count; i++) {
		if (files->files.at[i].path != string)
			continue;
		if (version && version != files->files.at[i].version)
			return true;
		version = files->files.at[i].version;
	}
	return false;
}

static void find_origin(const struct module_files *files, struct recording *recording,
			struct fuw_symbolizer *symbolizer, uint32_t module, struct origin *origin)
{
	const struct recorded_module names = recording->modules.at[module];
	const char *path = recording->strings.at[names.path];

	origin->looked_for = true;
	locate(origin, path, recording->strings.at[names.build_id]);
	if (*path != '/' && !origin->location.image)
		return;

	const bool is_lost = !names.build_id && has_changed(files, names.path, path);
	const int result = is_lost ? -ESTALE : try_origin(symbolizer, origin);

	for (size_t i = 0; !origin->found && !is_lost && i < files->files.count; i++)
		if (files->files.at[i].path == names.path && files->files.at[i].fd >= 0) {
			snprintf(origin->held_path, sizeof origin->held_path, "/proc/self/fd/%d",
				 files->files.at[i].fd);
			origin->location.module = origin->held_path;
			try_origin(symbolizer, origin);
		}
	if (!origin->found)
		recording_note(recording, "frames in %s have no names: %s", path,
			       result == -ESTALE ? "it was overwritten by another build" : strerror(-result));
}

static void add_lines(struct recording *recording, uint32_t frame, const struct fuw_symbol *symbol)
{
	for (size_t count = 1; symbol && (symbol->function || symbol->file || symbol->inlined_into || count > 1);
	     symbol = symbol->inlined_into, count++)
		if (count < RECORDING_MAX_INLINED || !symbol->inlined_into)
			recording_add_line(recording, frame, symbol->function ? symbol->function : "",
					   symbol->file ? symbol->file : "", symbol->line);
		else
			recording_note(recording, "inlined calls more than 256 deep were left out");
}

/* A stripped file still says where its functions start, so that reports can keep each one's samples together. */
static void find_function_start(struct origin *origin, struct recorded_frame *frame)
{
	struct cfi_function function;

	if (!origin->file.path)
		origin->has_cfi = source_open(&origin->file, origin->location.module, &quiet) == COMPILE_DONE &&
				  origin->file.eh_frame.index_count;
	if (origin->has_cfi && fuw_cfi_function_at(&origin->file.eh_frame, frame->address, &function) == CFI_OK)
		frame->offset = (uint32_t)(frame->address - function.start);
}

void module_files_name_frames(const struct module_files *files, struct recording *recording)
{
	const struct fuw_symbolizer_config config = {.size = sizeof config, .warn = ignore_warning};
	struct fuw_symbolizer *symbolizer;
	const int error = -fuw_symbolizer_create(&config, &symbolizer);

	if (error) {
		recording_note(recording, "no frame has a name: %s", strerror(error));
		return;
	}

	struct origin *origins = allocate(recording->modules.count, sizeof *origins);

	for (uint32_t i = 0; i < recording->frames.count; i++) {
		struct recorded_frame *frame = &recording->frames.at[i];
		const char *path = recording->strings.at[recording->modules.at[frame->module].path];
		struct origin *origin = &origins[frame->module];
		struct fuw_symbol *symbol = NULL;

		if (!origin->looked_for)
			find_origin(files, recording, symbolizer, frame->module, origin);
		origin->location.offset = frame->address;
		if (origin->found)
			fuw_symbolize_location(symbolizer, &origin->location, FUW_FRAME_INTERRUPTED, &symbol);
		add_lines(recording, i, symbol);
		/* What is no file, such as registered code, has one name for all of it. */
		if (!frame->line_count && *path && *path != '/')
			recording_add_line(recording, i, path, "", 0);
		fuw_symbol_free(symbol);
		if (origin->found && !frame->line_count)
			find_function_start(origin, frame);
	}
	for (size_t i = 0; i < recording->modules.count; i++)
		source_close(&origins[i].file);
	free(origins);
	fuw_symbolizer_destroy(symbolizer);
}
