#include "symbols/module.h"

#include "symbols/shortage.h"
#include "symbols/warning.h"

#include <stdlib.h>

enum { GO_INLINED_LIMIT = 1024 };

void fuw_module_start(struct symbols_module *module, struct elf_file *file)
{
	struct image image;

	module->file = file;
	module->stub_names.suffix = "@plt";
	fuw_elf_names_start(&module->names, file);
	if (fuw_image_from_file(&image, file->image.data, file->image.size))
		fuw_go_open(&module->go, &image);
	if (!file->section_count && file->header.e_shoff)
		fuw_module_warn(module, "%s is cut short, so names and lines may be missing; copy it again",
				file->path);
}

void fuw_module_warn(struct symbols_module *module, const char *format, ...)
{
	va_list arguments;

	if (fuw_shortage_check() || module->has_warned)
		return;
	module->has_warned = true;
	va_start(arguments, format);
	fuw_warn_list(module->config, format, arguments);
	va_end(arguments);
}

static void refuse_file(void *module, const char *path)
{
	fuw_module_warn(module, "%s is of another build, and is not used; put the matching file in its place", path);
}

const struct debug_search *fuw_module_search(struct symbols_module *module)
{
	const struct fuw_symbolizer_config *config = module->config;

	module->search =
		(struct debug_search){config->debug_dirs, config->debug_dir_count, config->sysroot, refuse_file, module,
				      module->root,	  module->server};
	return &module->search;
}

static struct elf_file *dwarf_file_of(const struct symbols_module *module)
{
	return module->debug_file ? module->debug_file : module->file;
}

static void search_debug_data(struct symbols_module *module)
{
	const bool names_only = module->config->options & FUW_SYMBOLIZER_NAMES_ONLY;

	if (module->has_searched)
		return;
	module->has_searched = true;
	if (!fuw_elf_section(module->file, names_only ? ".symtab" : ".debug_info"))
		module->debug_file = fuw_find_debug_file(fuw_module_search(module), module->file);
	module->names.of_debug_file.file = module->debug_file;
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

/* In llvm-symbolizer's order, as far as that goes. */
static const char *outermost_name(struct symbols_module *module, struct call *call, uint64_t address, bool demangle)
{
	const char *name = fuw_symbol_at(&module->names.own, address);
	bool is_stub = false;

	if (!name && call)
		name = fuw_checked((void *)fuw_call_name(call));
	if (!name)
		name = fuw_elf_other_name(&module->names, address, &is_stub);
	if (module->names.is_embedded_damaged)
		fuw_module_warn(module, "%s: .gnu_debugdata is damaged, so names are missing; reinstall it",
				module->file->path);
	return fuw_readable_name(is_stub ? &module->stub_names : &module->readable_names, name, demangle);
}

/* Whether a full symbol table has nothing there. */
static bool is_padding(struct symbols_module *module, uint64_t address)
{
	struct symbol_table *table = module->debug_file ? &module->names.of_debug_file : &module->names.own;

	return !fuw_symbol_at(table, address) && table->has_local_functions;
}

static struct fuw_symbol *resolve_by_dwarf(struct symbols_module *module, uint64_t address)
{
	search_debug_data(module);

	const struct source_place place = module->units
						  ? fuw_units_find(module->units, address, is_padding(module, address))
						  : (struct source_place){0};
	const bool demangle = !(module->config->options & FUW_SYMBOLIZER_NO_DEMANGLE);
	struct call *call = place.call;
	struct fuw_symbol *const chain = fuw_checked(calloc(call ? (size_t)call->depth + 1 : 1, sizeof *chain)),
				 *symbol = chain;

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
	symbol->function = outermost_name(module, call, address, demangle);
	return chain;
}

/* Go's table gives what its own stacks show, and unlike its DWARF needs no unpacking. */
static struct fuw_symbol *resolve_go(const struct symbols_module *module, const struct go_function *function,
				     uint64_t address)
{
	const bool names_only = module->config->options & FUW_SYMBOLIZER_NAMES_ONLY;
	struct go_place place;
	size_t count = 1;

	for (uint64_t at = address;
	     !names_only && count < GO_INLINED_LIMIT && fuw_go_place(&module->go, function, &at, &place);)
		count++;

	struct fuw_symbol *chain = fuw_checked(calloc(count, sizeof *chain));

	if (!chain)
		return NULL;
	for (size_t i = 0; i < count && !names_only; i++) {
		const bool is_inlined = fuw_go_place(&module->go, function, &address, &place);

		if (i + 1 < count || !is_inlined)
			chain[i] = (struct fuw_symbol){.inlined_into = is_inlined ? &chain[i + 1] : NULL,
						       .function = place.function,
						       .file = place.file,
						       .line = place.line};
	}
	chain[count - 1].function = function->name;
	return chain;
}

static struct fuw_symbol *resolve_generated(struct symbols_module *module, uint64_t address)
{
	struct fuw_symbol *symbol = fuw_checked(calloc(1, sizeof *symbol));
	uint64_t start;

	if (symbol)
		fuw_generated_find(&module->generated, address, module->config->options, symbol, &start);
	return symbol;
}

struct fuw_symbol *fuw_module_resolve(struct symbols_module *module, uint64_t address)
{
	struct go_function function;

	if (!module->file)
		return resolve_generated(module, address);
	/* Go's own linker also lists the C code that it links, by section and with no lines. */
	if (fuw_go_function_at(&module->go, address, &function) && function.frame_sizes)
		return resolve_go(module, &function, address);
	return resolve_by_dwarf(module, address);
}

void fuw_module_close(struct symbols_module *module)
{
	fuw_name_cache_free(&module->readable_names);
	fuw_name_cache_free(&module->stub_names);
	fuw_generated_free(&module->generated);
	fuw_units_close(module->units);
	fuw_elf_names_free(&module->names);
	fuw_elf_close(module->debug_file);
	fuw_elf_close(module->file);
}
