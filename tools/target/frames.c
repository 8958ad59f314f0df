#include "target/frames.h"

#include "symbolize/stack.h"
#include "tables/compile/stored.h"
#include "target/runtimes.h"
#include "target/state.h"

#include <errno.h>
#include <fastunwind-symbols.h>
#include <stdlib.h>
#include <string.h>

uint32_t module_file_record(struct module_file *file)
{
	struct recording *recording = file->catalog->config.recording;

	if (!file->recorded) {
		char *id = identity_text(&file->build_id);

		file->recorded = recording_add_module(recording, file->path, id);
		free(id);
		for (size_t i = 0; module_file_is_intact(file) && i < file->image.segment_count; i++) {
			const Elf64_Phdr *segment = &file->image.segments[i];

			if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
				recording_add_segment(recording,
						      &(struct recorded_segment){file->recorded, segment->p_vaddr,
										 segment->p_memsz, segment->p_offset});
		}
	}
	return file->recorded;
}

uint32_t module_file_frame(struct module_file *file, uint64_t address)
{
	return recording_frame(file->catalog->config.recording, module_file_record(file), address);
}

/* One address can hold several functions in turn, so such a frame has a serial number for an address. */
static uint32_t generated_frame(struct target *target, uint64_t address)
{
	struct catalog *catalog = target->catalog;
	struct recording *recording = catalog->config.recording;
	uint64_t start;

	jit_files_update(target->jit_files, target->time_ns);

	const struct jit_code *code = jit_files_find(target->jit_files, address, target->time_ns);
	const char *name = code ? NULL : generated_listed_name(target, address, &start);
	const uint32_t version = code ? (uint32_t)code->number + 1 : (uint32_t)(uintptr_t)name;
	const size_t serial = catalog->generated_frames.count;
	const uint32_t at = index_intern(&target->frame_index, address, version, serial);

	if (at == serial) {
		const uint32_t module = recording_module_of_kind(recording, CODE_GENERATED, "[generated]");

		APPEND(catalog->generated_frames,
		       (struct generated_frame){target->jit_files, name, address, target->time_ns,
						recording_frame(recording, module, RECORDING_NO_ADDRESS | serial)});
		target->jit_files->is_needed = true;
	}
	return catalog->generated_frames.at[at].frame;
}

uint32_t target_frame(struct target *target, uint64_t address)
{
	const struct placed_module *placement = placement_at(target, address);

	if (placement)
		return module_file_frame(placement->file, address - placement->bias);
	/* Without mappings, the process itself has found no module there. */
	if (!target->mappings.count || is_generated(target, address))
		return generated_frame(target, address);
	return recording_frame(target->catalog->config.recording, 0, address);
}

uint32_t target_stack(struct target *target, const struct fuw_trace *trace, uint32_t caller)
{
	for (size_t i = trace->count; i--;)
		caller = recording_stack(target->catalog->config.recording, caller,
					 target_frame(target, address_inside(trace->pcs[i], trace->flags[i])));
	return caller;
}

/* The name of a script or a lambda may hold an @, which in a symbol would start its version. */
static const char *readable(struct catalog *catalog, const char *name)
{
	return fuw_is_mangled(name) && !catalog->config.keeps_mangled_names
		       ? fuw_readable_name(&catalog->readable_names, name, true)
		       : name;
}

static void describe_generated(struct target *target, uint64_t address, struct stack_frame *frame)
{
	struct catalog *catalog = target->catalog;
	uint64_t start = 0;

	jit_files_update(target->jit_files, target->time_ns);

	const struct jit_code *code = jit_files_find(target->jit_files, address, target->time_ns);
	const char *name = code ? catalog_path(catalog, code->name) : generated_listed_name(target, address, &start);

	if (!name)
		return;
	frame->code = readable(catalog, name);
	frame->offset = frame->pc - (code ? code->start : start);
	if (code && fuw_jit_line(code, address, &frame->code_file, &frame->code_line))
		frame->code_file = catalog_path(catalog, frame->code_file);
}

void target_describe(struct target *target, const struct fuw_trace *trace, struct stack_frame *frames)
{
	const struct module_file *described = NULL;
	struct stack_frame in_module = {0};

	for (size_t i = 0; i < trace->count; i++) {
		const uint64_t address = address_inside(trace->pcs[i], trace->flags[i]);
		uint64_t bias;
		struct module_file *file = target_module_at(target, address, &bias);

		if (file && file != described)
			module_file_describe(file, &in_module);
		described = file;
		frames[i] = file ? in_module : (struct stack_frame){0};
		frames[i].index = i;
		frames[i].pc = (uintptr_t)trace->pcs[i];
		frames[i].offset = file ? frames[i].pc - bias : 0;
		frames[i].flags = trace->flags[i];
		if (!file && is_generated(target, address))
			describe_generated(target, address, &frames[i]);
	}
}

/* Where one module's names come from. */
struct name_source {
	struct module_file *file;
	bool is_examined, is_nameless;
	struct stack_frame place;
	struct cfi cfi;
};

/* The other warnings are about places that were only tried. Modules without names get a note of their own. */
static void note_warning(void *recording, const char *text)
{
	static const char fetching[] = "no debug files are fetched";

	if (strncmp(text, fetching, strlen(fetching)) == 0)
		recording_note(recording, "%s", text);
}

static struct module_file *take_recorded(struct catalog *catalog, const char *path, const char *digits)
{
	uint8_t build_id[FUW_BUILD_ID_MAX];
	size_t size = 0;

	for (; size < sizeof build_id && digits[0] && digits[1]; digits += 2)
		build_id[size++] = (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
	return catalog_take(catalog, &(struct file_clues){.path = path, .build_id = build_id, .build_id_size = size},
			    -1);
}

static void examine(struct catalog *catalog, uint32_t module, struct name_source *origin)
{
	const struct recording *recording = catalog->config.recording;
	const char *path = recording->strings.at[recording->modules.at[module].path];

	origin->is_examined = true;
	if (!origin->file && (*path == '/' || strcmp(path, VDSO_NAME) == 0))
		origin->file =
			take_recorded(catalog, path, recording->strings.at[recording->modules.at[module].build_id]);
	origin->is_nameless = !origin->file;
	if (!origin->file)
		return;
	module_file_origin(origin->file, &origin->place);
	if (module_file_is_intact(origin->file))
		fuw_image_cfi(&origin->file->image, &origin->cfi);
	if (origin->file->progress == TABLE_SERVED && origin->file->has_failed)
		catalog_note(catalog, "%s got no table, so its .eh_frame was used; `fastunwind compile` says why",
			     origin->file->path);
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

static void name_frame(struct recording *recording, struct fuw_symbolizer *symbolizer, struct name_source *origin,
		       uint32_t position)
{
	struct recorded_frame *frame = &recording->frames.at[position];
	const struct fuw_location location = {.size = sizeof location,
					      .module = origin->place.module,
					      .offset = frame->address,
					      .build_id = origin->place.build_id,
					      .build_id_size = origin->place.build_id_size,
					      .image = origin->place.image,
					      .image_size = origin->place.image_size};
	struct cfi_function function;
	struct fuw_symbol *symbol;
	const int error =
		fuw_symbolize_source(symbolizer, &location, origin->place.source, FUW_FRAME_INTERRUPTED, &symbol);

	if (error) {
		origin->is_nameless = true;
		recording_note(recording, "frames in %s have no names: it %s", location.module,
			       error == -ENOMEM ? "cannot be read for lack of memory" : module_file_loss(origin->file));
		return;
	}
	add_lines(recording, position, symbol);
	fuw_symbol_free(symbol);
	/* A stripped file still says where its functions start, so that reports can keep each one's samples together.
	 */
	if (!frame->line_count && origin->cfi.index_count &&
	    fuw_cfi_function_at(&origin->cfi, frame->address, &function) == CFI_OK)
		frame->offset = (uint32_t)(frame->address - function.start);
}

static void note_nameless_code(struct catalog *catalog)
{
	const struct runtime *runtime = NULL;

	for (size_t i = 0; i < catalog->files.count; i++) {
		const struct runtime *other = catalog->files.at[i]->runtime;

		/* Python often only starts the program that matters. */
		if (other && (!runtime || other < runtime))
			runtime = other;
	}
	catalog_note(catalog, "generated code has no names; %s",
		     runtime ? runtime->advice : "have its runtime write a perf map or a jitdump");
}

static void name_generated_frames(struct catalog *catalog)
{
	struct recording *recording = catalog->config.recording;
	bool lacks_files = false;

	for (size_t i = 0; i < catalog->generated_frames.count; i++) {
		const struct generated_frame *frame = &catalog->generated_frames.at[i];
		const char *source = "";
		uint32_t line = 0;

		jit_files_update(frame->files, 0);

		const struct jit_code *code = jit_files_find(frame->files, frame->address, frame->time_ns);
		const char *name = code ? catalog_path(catalog, code->name) : frame->listed_name;

		lacks_files |= !name && !frame->files->map && !frame->files->dump && !frame->files->parent;
		if (!name || recording->frames.at[frame->frame].line_count)
			continue;
		if (code && !fuw_jit_line(code, frame->address, &source, &line))
			source = "";
		recording_add_line(recording, frame->frame, readable(catalog, name), source, line);
	}
	if (lacks_files)
		note_nameless_code(catalog);
}

void catalog_name_frames(struct catalog *catalog)
{
	struct recording *recording = catalog->config.recording;
	const struct fuw_symbolizer_config config = {.size = sizeof config,
						     .debug_dirs = catalog->config.folders,
						     .debug_dir_count = catalog->config.folder_count,
						     .sysroot = catalog->config.sysroot,
						     .warn = note_warning,
						     .warn_arg = recording};
	struct fuw_symbolizer *symbolizer;
	const int error = -fuw_symbolizer_create(&config, &symbolizer);

	if (error) {
		recording_note(recording, "no frame has a name: %s", strerror(error));
		return;
	}

	struct name_source *origins = allocate(recording->modules.count, sizeof *origins);

	for (size_t i = 0; i < catalog->files.count; i++)
		if (catalog->files.at[i]->recorded)
			origins[catalog->files.at[i]->recorded].file = catalog->files.at[i];
	for (uint32_t i = 0; i < recording->frames.count; i++) {
		const uint32_t module = recording->frames.at[i].module;
		const char *path = recording->strings.at[recording->modules.at[module].path];

		if (recording->frames.at[i].line_count || recording->modules.at[module].kind != CODE_FILE)
			continue;
		if (!origins[module].is_examined)
			examine(catalog, module, &origins[module]);
		if (!origins[module].is_nameless)
			name_frame(recording, symbolizer, &origins[module], i);
		/* What is no file, such as registered code, has one name for all of it. */
		if (!recording->frames.at[i].line_count && *path && *path != '/')
			recording_add_line(recording, i, path, "", 0);
	}
	name_generated_frames(catalog);
	if (fuw_symbolizer_ran_short(symbolizer))
		recording_note(
			recording,
			"memory or descriptors ran out, so some frames lack names or lines; raise the limits (ulimit -a)");
	free(origins);
	fuw_symbolizer_destroy(symbolizer);
}
