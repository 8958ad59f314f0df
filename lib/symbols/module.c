#include "symbols/module.h"

#include "symbols/format.h"

#include <stdarg.h>
#include <stdlib.h>

void fuw_module_warn(struct symbols_module *module, const char *format, ...)
{
	va_list arguments;
	char *text;

	if (module->has_warned)
		return;
	module->has_warned = true;
	va_start(arguments, format);

	const int length = vasprintf(&text, format, arguments);

	va_end(arguments);
	if (length < 0)
		return;
	if (module->config->warn) {
		module->config->warn(module->config->warn_arg, text);
	} else {
		flockfile(stderr);
		fputs("fastunwind: ", stderr);
		fuw_format_text(stderr, text);
		fputc('\n', stderr);
		funlockfile(stderr);
	}
	free(text);
}

static void refuse_file(void *module, const char *path)
{
	fuw_module_warn(module, "%s is of another build, and is not used; put the matching file in its place", path);
}

const struct debug_search *fuw_module_search(struct symbols_module *module)
{
	const struct fuw_symbolizer_config *config = module->config;

	module->search = (struct debug_search){config->debug_dirs, config->debug_dir_count, config->sysroot,
					       refuse_file, module};
	return &module->search;
}

static struct elf_file *dwarf_file_of(const struct symbols_module *module)
{
	return module->debug_file ? module->debug_file : module->file;
}

static void prepare(struct symbols_module *module)
{
	const bool names_only = module->config->options & FUW_SYMBOLIZER_NAMES_ONLY;

	if (module->is_prepared)
		return;
	module->is_prepared = true;
	if (!fuw_elf_section(module->file, names_only ? ".symtab" : ".debug_info"))
		module->debug_file = fuw_find_debug_file(fuw_module_search(module), module->file);
	module->names.file = module->file;
	module->debug_names.file = module->debug_file;
	if (!module->file->section_count && module->file->header.e_shoff)
		fuw_module_warn(module, "%s is cut short, so names and lines may be missing; copy it again",
				module->file->path);
	if (!names_only && fuw_elf_section(dwarf_file_of(module), ".debug_info"))
		module->units = fuw_units_open(dwarf_file_of(module), module->file, fuw_module_search(module));
}

static void warn_of_loss(struct symbols_module *module, const struct source_place *place)
{
	const struct elf_file *file = dwarf_file_of(module);

	if (place->loss == LOSS_SHARED_FILE)
		fuw_module_warn(
			module,
			"%s: its dwz file was not found, so inlined calls may lack names; put it in a debug folder",
			file->path);
	else if (place->loss == LOSS_SPLIT_FILE)
		fuw_module_warn(module, "%s: %s was not found, so inlined calls are missing; put it in a debug folder",
				file->path, place->missing_file);
	else if (place->loss == LOSS_DAMAGE)
		fuw_module_warn(
			module,
			"%s: %s is damaged or of an unknown kind, so lines are missing; rebuild or reinstall it",
			file->path, file->unreadable ? file->unreadable : "its debug data");
}

/* In llvm-symbolizer's order. A debug file's table comes last, because it is full of internal aliases. */
static const char *outermost_name(struct symbols_module *module, struct call *call, uint64_t address)
{
	const char *name = fuw_symbol_at(&module->names, address);

	if (!name && call)
		name = fuw_call_name(call);
	return name ? name : fuw_symbol_at(&module->debug_names, address);
}

/* Whether a full symbol table has nothing there. */
static bool is_padding(struct symbols_module *module, uint64_t address)
{
	struct symbol_table *table = module->debug_file ? &module->debug_names : &module->names;

	return !fuw_symbol_at(table, address) && table->has_local_functions;
}

struct fuw_symbol *fuw_module_resolve(struct symbols_module *module, uint64_t address)
{
	prepare(module);

	const struct source_place place = module->units
						  ? fuw_units_find(module->units, address, is_padding(module, address))
						  : (struct source_place){0};
	const bool demangle = !(module->config->options & FUW_SYMBOLIZER_NO_DEMANGLE);
	struct call *call = place.call;
	struct fuw_symbol *const chain = calloc(call ? (size_t)call->depth + 1 : 1, sizeof *chain), *symbol = chain;

	warn_of_loss(module, &place);
	if (!chain)
		return NULL;
	if (place.row)
		*symbol = (struct fuw_symbol){.file = fuw_lines_path(place.lines, place.row->file),
					      .line = place.row->line,
					      .column = place.row->column};
	for (; call && call->depth; call -= call->caller_distance, symbol++) {
		symbol->function = fuw_readable_name(&module->readable_names, fuw_call_name(call), demangle);
		if (!symbol->function)
			fuw_module_warn(module,
					"%s: the names of some inlined calls cannot be read; rebuild or reinstall it",
					dwarf_file_of(module)->path);
		symbol->inlined_into = symbol + 1;
		symbol[1] = (struct fuw_symbol){
			.file = fuw_lines_path(place.lines, call->file), .line = call->line, .column = call->column};
	}
	symbol->function = fuw_readable_name(&module->readable_names, outermost_name(module, call, address), demangle);
	return chain;
}

bool fuw_module_find_name(struct symbols_module *module, const char *name, uint64_t page_offset, uint64_t *address)
{
	prepare(module);
	return fuw_symbol_named(&module->names, name, page_offset, address);
}

void fuw_module_close(struct symbols_module *module)
{
	fuw_name_cache_free(&module->readable_names);
	fuw_units_close(module->units);
	fuw_range_clear(&module->names.map);
	fuw_range_clear(&module->debug_names.map);
	fuw_elf_close(module->debug_file);
	fuw_elf_close(module->file);
}
