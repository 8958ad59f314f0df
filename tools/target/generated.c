/* Gives a target's unwinder the rules for generated code. */
#include "target/state.h"

#include "core/base/sleep.h"
#include "tables/compile/compile.h"
#include "target/runtimes.h"

#include <stdlib.h>
#include <string.h>

enum {
	LISTING_SHARE = 20, /* reading the lists again may take at most this part of our time */
	LARGEST_DERIVED = 1 << 20,
	CODE_PAGE = 4096,
	CODE_PAGES = 1024
};

enum rule_source { RULES_NONE, RULES_LISTED, RULES_IN_JITDUMP, RULES_DERIVED, RULES_OF_HOTSPOT };

/* A function that the unwinder has rules for, or should have. */
struct given_range {
	uint64_t start, end;
	enum rule_source source;
	uint64_t version; /* tells it from other code that starts there */
	bool is_given;
	bool is_refined; /* HotSpot's rules hold only at calls until then */
};

struct code_page {
	uint64_t address;
	int64_t read_ns; /* 0 while it is empty */
	size_t size;
	uint8_t bytes[CODE_PAGE];
};

size_t generated_read(struct target *target, uint64_t address, void *buffer, size_t size)
{
	struct generated *generated = &target->generated;
	const uint64_t skipped = address % CODE_PAGE, start = address - skipped;

	if (!target->is_process || !target->time_ns || size > CODE_PAGE - skipped)
		return target_read(target, address, buffer, size);
	if (!generated->pages)
		generated->pages = allocate(CODE_PAGES, sizeof *generated->pages);

	struct code_page *page = &generated->pages[start / CODE_PAGE % CODE_PAGES];

	if (page->address != start || (uint64_t)page->read_ns < target->time_ns) {
		const int64_t now = monotonic_ns();
		const size_t got = target_read(target, start, page->bytes, CODE_PAGE);

		if (got || page->address != start)
			page->size = got;
		page->address = start;
		page->read_ns = now;
	}
	if (page->size < skipped + size)
		return 0;
	memcpy(buffer, page->bytes + skipped, size);
	return size;
}

static void forget_sections(struct generated *generated)
{
	for (size_t i = 0; generated->sections && i < generated->lists.frames.count; i++)
		fuw_unwinder_destroy(generated->sections[i]);
	free(generated->sections);
	generated->sections = NULL;
}

/* Once for each file: its symbol table may be large. */
static void find_list_heads(struct module_file *file)
{
	static const char *const of_libgcc[] = {"unseen_objects", "seen_objects", "registered_frames"};
	struct symbol_list symbols;

	file->has_list_heads = true;
	for (size_t i = 0;
	     strncmp(basename(file->path), "libgcc_s", strlen("libgcc_s")) == 0 && i < file->image.segment_count; i++) {
		const Elf64_Phdr *segment = &file->image.segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && segment->p_memsz > segment->p_filesz) {
			const uint64_t zeroed = (segment->p_vaddr + segment->p_filesz) & ~UINT64_C(7);

			APPEND(file->list_heads,
			       (struct list_head){zeroed, segment->p_vaddr + segment->p_memsz - zeroed, false});
		}
	}
	if (!fuw_image_symbols(&file->image, SHT_SYMTAB, &symbols))
		fuw_image_symbols(&file->image, SHT_DYNSYM, &symbols);
	for (size_t i = 0; i < symbols.count; i++) {
		const Elf64_Sym *symbol = &symbols.at[i];

		if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || !symbol->st_shndx ||
		    (symbol->st_size != 8 && symbol->st_size != 24) || symbol->st_name >= symbols.names_size)
			continue;

		const char *name = symbols.names + symbol->st_name;

		if (strcmp(name, "__jit_debug_descriptor") == 0)
			APPEND(file->list_heads, (struct list_head){symbol->st_value, symbol->st_size, true});
		for (size_t k = 0; k < sizeof of_libgcc / sizeof *of_libgcc; k++)
			if (strcmp(name, of_libgcc[k]) == 0)
				APPEND(file->list_heads, (struct list_head){symbol->st_value, sizeof(uint64_t), false});
	}
}

static void add_lists_of(struct target *target, struct mapping *mapping)
{
	struct module_file *file = mapping->is_code ? file_of_mapping(target, mapping) : NULL;
	const struct runtime *runtime = file ? file->runtime : NULL;

	target->generated.defies_analysis |= runtime && runtime->defies_analysis;
	if (runtime && runtime->has_code_cache && module_file_is_intact(file) && placement_in(target, mapping))
		hotspot_open(target, file, placement_in(target, mapping)->bias);
	if (!file || (file->has_list_heads && !file->list_heads.count) || !module_file_is_intact(file))
		return;
	if (!file->has_list_heads)
		find_list_heads(file);

	const struct placed_module *placement = placement_in(target, mapping);

	for (size_t i = 0; placement && i < file->list_heads.count; i++) {
		const struct list_head *head = &file->list_heads.at[i];

		if (head->is_for_gdb)
			code_lists_add_gdb(&target->generated.lists, head->address + placement->bias);
		else
			code_lists_add_libgcc(&target->generated.lists, head->address + placement->bias, head->size);
	}
}

/* The last lists stand once the code at the address is gone. */
static void update_lists(struct target *target, uint64_t address)
{
	struct generated *generated = &target->generated;
	uint8_t byte;

	if (generated->listed_ns &&
	    (!target->is_process || (target->time_ns && target->time_ns < (uint64_t)generated->listed_ns)))
		return;

	const int64_t start_ns = monotonic_ns();

	if (start_ns < generated->next_listing_ns ||
	    (generated->listed_ns && !target_read(target, address, &byte, sizeof byte)))
		return;
	forget_sections(generated);
	code_lists_start(&generated->lists, target->catalog->config.elf_machine, target_read, target);
	for (size_t i = 0; i < target->mappings.count; i++)
		add_lists_of(target, &target->mappings.at[i]);
	code_lists_sort(&generated->lists);
	generated->sections = allocate(generated->lists.frames.count, sizeof(void *));

	const int64_t end_ns = monotonic_ns();

	/* The first time also opens the files. */
	generated->next_listing_ns = end_ns + (generated->listed_ns ? LISTING_SHARE * (end_ns - start_ns) : 0);
	generated->listed_ns = start_ns;
}

const char *generated_listed_name(struct target *target, uint64_t address, uint64_t *start)
{
	const struct code_lists *lists = &target->generated.lists;
	const struct listed_function *function = listed_function_at(&lists->named, address);

	if (!function)
		return hotspot_name(target, address, start);
	*start = function->start;
	return catalog_path(target->catalog, lists->names.at + function->item);
}

/* A function's rules are given as a share of its whole section. */
static bool give_listed(struct target *target, const struct listed_function *function)
{
	const struct listed_frames *frames = &target->generated.lists.frames.at[function->item];
	struct fuw_unwinder **section = &target->generated.sections[function->item];
	const struct fuw_code_range all = {.size = sizeof all,
					   .end = UINT64_MAX,
					   .eh_frame = frames->bytes.data,
					   .eh_frame_size = frames->bytes.size,
					   .eh_frame_address = frames->bytes.address};

	if (!*section) {
		*section = unwinder_for(target->catalog->config.elf_machine);
		fuw_unwinder_add_code(*section, &all);
	}
	return fuw_unwinder_share(target->unwinder, function->start, function->end, *section, function->start) == 0;
}

static bool give_dumped(struct target *target, const struct jit_code *code)
{
	const struct fuw_code_range range = {.size = sizeof range,
					     .start = code->start,
					     .end = code->start + code->size,
					     .eh_frame = code->eh_frame.data,
					     .eh_frame_size = code->eh_frame.size,
					     .eh_frame_address = code->eh_frame_address};

	return fuw_unwinder_add_code(target->unwinder, &range) == 0;
}

static bool give_derived(struct target *target, const struct jit_code *code)
{
	const struct fuw_code_range range = {
		.size = sizeof range, .start = code->start, .end = code->start + code->size};
	uint8_t *bytes = allocate(code->size, 1);
	struct section instructions = {code->instructions.data, code->instructions.size, code->start};
	struct compiled_table table = {0};

	if (!instructions.size)
		instructions =
			(struct section){bytes, target_read(target, code->start, bytes, code->size), code->start};

	const bool is_given = instructions.size &&
			      compile_generated(instructions, (struct rule){0}, &table) == COMPILE_DONE &&
			      fuw_unwinder_add_code(target->unwinder, &range) == 0 &&
			      fuw_unwinder_set_table(target->unwinder, code->start, table.data, table.size) == 0;

	free(table.data);
	free(bytes);
	return is_given;
}

static enum rule_source source_for(const struct target *target, const struct jit_code *code)
{
	const struct generated *generated = &target->generated;

	/* V8 keeps frame pointers, and the unwind data that it dumps is incomplete. */
	if (!code || name_defies_analysis(code->name))
		return RULES_NONE;
	if (code->eh_frame.size)
		return RULES_IN_JITDUMP;
	return generated->defies_analysis || code->size > LARGEST_DERIVED ||
			       target->catalog->config.elf_machine != EM_X86_64
		       ? RULES_NONE
		       : RULES_DERIVED;
}

static struct given_range *range_starting_at(struct generated *generated, uint64_t start)
{
	const uint32_t at = index_intern(&generated->range_index, start, 0, generated->ranges.count);

	if (at == generated->ranges.count)
		APPEND(generated->ranges, (struct given_range){.start = start});
	return &generated->ranges.at[at];
}

/* NULL unless the unwinder has rules there. */
static struct given_range *given_at(struct target *target, uint64_t address)
{
	struct fuw_module module = {.size = sizeof module};

	if (!target->generated.ranges.count || fuw_unwinder_find(target->unwinder, address, &module) != 0)
		return NULL;
	return range_starting_at(&target->generated, module.start);
}

static void take_back(struct target *target, struct given_range *range)
{
	fuw_unwinder_remove(target->unwinder, range->start);
	*range = (struct given_range){.start = range->start};
}

bool is_generated(struct target *target, uint64_t address)
{
	const struct mapping *mapping = placement_at(target, address) ? NULL : target_mapping_at(target, address);

	return mapping && mapping->is_code && !mapping->file;
}

/* Where the rules for an address are to come from. Only the member for that source is set. */
struct wanted_rules {
	struct given_range range;
	const struct listed_function *listed;
	const struct jit_code *code;
	struct blob blob;
};

static void choose_rules(struct target *target, uint64_t address, struct wanted_rules *wanted)
{
	const struct code_lists *lists = &target->generated.lists;
	const struct listed_function *listed = listed_function_at(&lists->described, address);
	const struct jit_code *code = jit_files_find(target->jit_files, address, target->time_ns);
	const struct blob *blob = &wanted->blob;

	*wanted = (struct wanted_rules){.listed = listed, .code = code};
	if (listed)
		wanted->range = (struct given_range){listed->start, listed->end, RULES_LISTED,
						     .version = lists->frames.at[listed->item].hash};
	else if (hotspot_find_framed(target, address, &wanted->blob))
		wanted->range = (struct given_range){blob->start, blob->end, RULES_OF_HOTSPOT, .version = blob->serial};
	else if (code)
		wanted->range = (struct given_range){code->start, code->start + code->size, source_for(target, code),
						     .version = (uintptr_t)code};
}

static bool give(struct target *target, const struct wanted_rules *wanted)
{
	switch (wanted->range.source) {
	case RULES_LISTED:
		return give_listed(target, wanted->listed);
	case RULES_OF_HOTSPOT:
		return hotspot_give_rules(target, &wanted->blob);
	case RULES_IN_JITDUMP:
		return give_dumped(target, wanted->code);
	default:
		return give_derived(target, wanted->code);
	}
}

static bool still_holds(const struct target *target, const struct given_range *given, const struct given_range *wanted)
{
	if (given->start == wanted->start && given->version == wanted->version)
		return true;
	/* Code that has left the list since this time was still there. So was that of a process that has ended. */
	if (given->source == RULES_LISTED && wanted->source != RULES_LISTED)
		return target->time_ns && target->time_ns < (uint64_t)target->generated.listed_ns;
	return given->source == RULES_OF_HOTSPOT && wanted->source == RULES_NONE && target_has_ended(target);
}

bool generated_give_rules(struct target *target, uint64_t address)
{
	struct wanted_rules wanted;
	const struct given_range *range = &wanted.range;

	update_lists(target, address);
	jit_files_update(target->jit_files, target->time_ns);
	choose_rules(target, address, &wanted);

	struct given_range *given = given_at(target, address);
	const bool was_given = given != NULL;

	if (given && still_holds(target, given, range))
		return false;
	if (given)
		take_back(target, given);
	if (range->source == RULES_NONE || !is_generated(target, range->start) ||
	    (range->end > target_mapping_at(target, address)->end && !is_generated(target, range->end - 1)))
		return was_given;
	given = range_starting_at(&target->generated, range->start);
	if (given->version == range->version && !given->is_given)
		return was_given;
	*given = *range;
	given->is_given = give(target, &wanted);
	return was_given || given->is_given;
}

bool generated_refine_rules(struct target *target, uint64_t address)
{
	struct given_range *given = given_at(target, address);
	struct blob blob;

	if (!given || given->source != RULES_OF_HOTSPOT || given->is_refined)
		return false;
	given->is_refined = true;
	return hotspot_find_framed(target, address, &blob) && hotspot_refine_rules(target, &blob);
}

bool generated_needs_proof(struct target *target, uint64_t address)
{
	const struct given_range *given = is_generated(target, address) ? given_at(target, address) : NULL;

	return given && given->source == RULES_OF_HOTSPOT;
}

bool generated_refuse_derived(struct target *target, const struct fuw_trace *trace)
{
	for (size_t i = trace->count; i--;) {
		const uint64_t address = address_inside(trace->pcs[i], trace->flags ? trace->flags[i] : 0);
		struct given_range *given = is_generated(target, address) ? given_at(target, address) : NULL;

		if (!given || given->source != RULES_DERIVED)
			continue;
		fuw_unwinder_remove(target->unwinder, address);
		given->is_given = false;
		return true;
	}
	return false;
}

void generated_unmap(struct target *target, uint64_t start, uint64_t end)
{
	struct generated *generated = &target->generated;
	const struct fuw_code_range blank = {.size = sizeof blank, .start = start, .end = end};

	for (uint64_t at = start; generated->pages && at < end && at - start < CODE_PAGES * CODE_PAGE; at += CODE_PAGE)
		if (generated->pages[at / CODE_PAGE % CODE_PAGES].address - start < end - start)
			generated->pages[at / CODE_PAGE % CODE_PAGES].read_ns = 0;
	/* It replaces all that it overlaps. */
	if (generated->ranges.count && fuw_unwinder_add_code(target->unwinder, &blank) == 0)
		fuw_unwinder_remove(target->unwinder, start);
}

void generated_free(struct generated *generated)
{
	forget_sections(generated);
	code_lists_free(&generated->lists);
	hotspot_free(&generated->hotspot);
	index_free(&generated->range_index);
	free(generated->ranges.at);
	free(generated->pages);
}
