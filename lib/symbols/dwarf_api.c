#include "symbols/dwarf_api.h"

#include "symbols/shortage.h"

#include <stdlib.h>
#include <string.h>

#ifdef FUW_OLD_LIBDWARF
typedef Dwarf_Obj_Access_Interface access_interface;
typedef Dwarf_Obj_Access_Section access_section;
typedef Dwarf_Half section_number;
typedef Dwarf_Endianness byte_order;
typedef Dwarf_Ptr raw_bytes;
#else
typedef Dwarf_Obj_Access_Interface_a access_interface;
typedef Dwarf_Obj_Access_Section_a access_section;
typedef Dwarf_Unsigned section_number;
typedef Dwarf_Small byte_order;
typedef Dwarf_Small *raw_bytes;
#endif

enum { SECTION_LIMIT = 10 };

static const char *const sections_for[][SECTION_LIMIT - 1] = {
	[DWARF_FOR_FRAMES] = {".eh_frame", ".debug_frame"},
	[DWARF_FOR_UNITS] = {".debug_info", ".debug_abbrev", ".debug_str", ".debug_line_str", ".debug_str_offsets",
			     ".debug_addr"},
};

struct dwarf_handle {
	Dwarf_Debug debug;
	access_interface access;
	struct elf_file *file;
	struct shown_section {
		const char *name;
		struct elf_section *section; /* NULL when the data is given */
		struct bytes contents;
	} sections[SECTION_LIMIT]; /* the first is empty, as in ELF */
	size_t section_count;
};

static int describe_section(void *object, section_number number, access_section *result, int *error)
{
	const struct dwarf_handle *handle = object;

	*error = 0;
	if (number >= handle->section_count)
		return DW_DLV_NO_ENTRY;

	const struct shown_section *shown = &handle->sections[number];
	const uint64_t address = shown->section ? shown->section->header.sh_addr : 0,
		       type = number ? SHT_PROGBITS : SHT_NULL;

#ifdef FUW_OLD_LIBDWARF
	*result = (access_section){.name = shown->name, .type = type, .addr = address, .size = shown->contents.size};
#else
	*result = (access_section){
		.as_name = shown->name, .as_type = type, .as_addr = address, .as_size = shown->contents.size};
#endif
	return DW_DLV_OK;
}

static int load_section(void *object, section_number number, Dwarf_Small **data, int *error)
{
	struct dwarf_handle *handle = object;

	if (number >= handle->section_count)
		return DW_DLV_NO_ENTRY;

	const struct shown_section *shown = &handle->sections[number];

	*data = (Dwarf_Small *)(shown->section ? fuw_elf_contents(handle->file, shown->section) : shown->contents).data;
	*error = *data ? 0 : DW_DLE_ELF_SECT_ERR;
	return *data ? DW_DLV_OK : DW_DLV_ERROR;
}

static byte_order byte_order_of(void *object)
{
	const bool is_big = ((const struct dwarf_handle *)object)->file->header.e_ident[EI_DATA] == ELFDATA2MSB;

#ifdef FUW_OLD_LIBDWARF
	return is_big ? DW_OBJECT_MSB : DW_OBJECT_LSB;
#else
	return is_big ? DW_END_big : DW_END_little;
#endif
}

static Dwarf_Small word_size_of(void *object)
{
	return ((const struct dwarf_handle *)object)->file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

static Dwarf_Unsigned section_count_of(void *object)
{
	return ((const struct dwarf_handle *)object)->section_count;
}

#ifdef FUW_OLD_LIBDWARF
static const Dwarf_Obj_Access_Methods methods = {.get_section_info = describe_section,
						 .get_byte_order = byte_order_of,
						 .get_length_size = word_size_of,
						 .get_pointer_size = word_size_of,
						 .get_section_count = section_count_of,
						 .load_section = load_section};
#else
/* libdwarf holds sizes against this, and ours are those of uncompressed sections. */
static Dwarf_Unsigned file_size_of(void *object)
{
	const struct dwarf_handle *handle = object;
	uint64_t size = handle->file->image.size;

	for (size_t i = 0; i < handle->section_count; i++)
		size += handle->sections[i].contents.size;
	return size;
}

static const Dwarf_Obj_Access_Methods_a methods = {.om_get_section_info = describe_section,
						   .om_get_byte_order = byte_order_of,
						   .om_get_length_size = word_size_of,
						   .om_get_pointer_size = word_size_of,
						   .om_get_filesize = file_size_of,
						   .om_get_section_count = section_count_of,
						   .om_load_section = load_section};
#endif

/* Without a handler, the old libdwarf aborts. */
static void note_error(Dwarf_Error error, Dwarf_Ptr object)
{
	struct dwarf_handle *handle = object;

	if (handle->debug)
		dwarf_dealloc_error(handle->debug, error);
}

static struct dwarf_handle *open_sections(struct elf_file *file, const struct shown_section *sections, size_t count)
{
	struct dwarf_handle *handle = fuw_checked(calloc(1, sizeof *handle));
	Dwarf_Debug debug = NULL;
	Dwarf_Error error = NULL;

	if (!handle)
		return NULL;
	handle->file = file;
	handle->access = (access_interface){handle, &methods};
	handle->sections[handle->section_count++].name = "";
	for (size_t i = 0; i < count; i++)
		if (sections[i].contents.size)
			handle->sections[handle->section_count++] = sections[i];
	if (dwarf_object_init_b(&handle->access, note_error, handle, DW_GROUPNUMBER_ANY, &debug, &error) == DW_DLV_OK) {
		handle->debug = debug;
		return handle;
	}
	fuw_shortage_check();
	if (error)
		dwarf_dealloc_error(NULL, error);
	free(handle);
	return NULL;
}

/*
 * No libdwarf gives the value of a DW_FORM_ref_sup4, which `dwz -5` writes. In our private copy of the abbreviations
 * it becomes a DW_FORM_strp_sup, which is also four bytes of offset into the shared file.
 */
static void rename_shared_references(struct bytes abbreviations)
{
	for (struct cursor cursor = cursor_at(abbreviations, 0); cursor_left(&cursor);) {
		if (!cursor_uleb(&cursor))
			continue;
		cursor_uleb(&cursor); /* the tag */
		cursor_byte(&cursor); /* whether it has children */
		for (uint64_t name = 1, form = 1; name || form;) {
			name = cursor_uleb(&cursor);

			uint8_t *stored_form = (uint8_t *)cursor.at;

			form = cursor_uleb(&cursor);
			if (form == DW_FORM_ref_sup4)
				*stored_form = (uint8_t)((*stored_form & 0x80) | DW_FORM_strp_sup);
			else if (form == DW_FORM_implicit_const)
				cursor_sleb(&cursor);
		}
	}
}

struct dwarf_handle *fuw_dwarf_open(struct elf_file *file, enum dwarf_use use)
{
	struct shown_section sections[SECTION_LIMIT];
	size_t count = 0;

	if (use == DWARF_FOR_UNITS && fuw_elf_section(file, ".debug_sup"))
		rename_shared_references(fuw_elf_bytes(file, ".debug_abbrev"));
	for (const char *const *name = sections_for[use]; *name; name++) {
		struct elf_section *section = fuw_elf_section(file, *name);

		if (section)
			sections[count++] =
				(struct shown_section){*name, section, {NULL, fuw_elf_contents_size(file, section)}};
	}
	return open_sections(file, sections, count);
}

struct dwarf_handle *fuw_dwarf_open_unit(const struct dwarf_handle *whole, uint64_t offset)
{
	struct cursor info = cursor_at(fuw_elf_bytes(whole->file, ".debug_info"), offset);
	struct shown_section sections[SECTION_LIMIT];
	const uint8_t *start = info.at;
	uint8_t offset_size;

	if (cursor_unit(&info, &offset_size).failed)
		return NULL;
	for (size_t i = 0; i < whole->section_count; i++) {
		sections[i] = whole->sections[i];
		if (strcmp(sections[i].name, ".debug_info") == 0)
			sections[i] = (struct shown_section){".debug_info", NULL, {start, (size_t)(info.at - start)}};
	}
	return open_sections(whole->file, sections, whole->section_count);
}

struct dwarf_handle *fuw_dwarf_open_split(struct elf_file *file, const struct split_sections *split)
{
	const struct shown_section sections[] = {
		{".debug_info.dwo", NULL, split->info},
		{".debug_abbrev.dwo", NULL, split->abbreviations},
		{".debug_str.dwo", NULL, split->strings},
		{".debug_str_offsets.dwo", NULL, split->string_offsets},
	};

	return open_sections(file, sections, sizeof sections / sizeof *sections);
}

void fuw_dwarf_close(struct dwarf_handle *handle)
{
	if (!handle)
		return;
#ifdef FUW_OLD_LIBDWARF
	dwarf_object_finish(handle->debug, NULL);
#else
	dwarf_object_finish(handle->debug);
#endif
	free(handle);
}

Dwarf_Debug fuw_dwarf_debug(const struct dwarf_handle *handle)
{
	return handle->debug;
}

int fuw_dwarf_frames(struct dwarf_handle *handle, bool debug_frame, struct dwarf_frames *frames)
{
	const int status = (debug_frame ? dwarf_get_fde_list : dwarf_get_fde_list_eh)(
		handle->debug, &frames->cies, &frames->cie_count, &frames->fdes, &frames->fde_count, NULL);

	if (status != DW_DLV_OK)
		*frames = (struct dwarf_frames){0};
	return status;
}

void fuw_dwarf_frames_free(struct dwarf_handle *handle, struct dwarf_frames *frames)
{
#ifdef FUW_OLD_LIBDWARF
	dwarf_fde_cie_list_dealloc(handle->debug, frames->cies, frames->cie_count, frames->fdes, frames->fde_count);
#else
	dwarf_dealloc_fde_cie_list(handle->debug, frames->cies, frames->cie_count, frames->fdes, frames->fde_count);
#endif
	*frames = (struct dwarf_frames){0};
}

bool fuw_dwarf_fde_facts(Dwarf_Fde fde, struct dwarf_fde_facts *facts)
{
	Dwarf_Unsigned start, length, offset, unused;
	Dwarf_Signed unused_signed;
	Dwarf_Half offset_size;
	Dwarf_Small version;
	Dwarf_Cie cie;
	raw_bytes bytes;
	char *augmentation;

	if (dwarf_get_fde_range(fde, &start, &length, &bytes, &unused, &unused, &unused_signed, &offset, NULL) !=
		    DW_DLV_OK ||
	    dwarf_get_cie_of_fde(fde, &cie, NULL) != DW_DLV_OK ||
	    dwarf_get_cie_info_b(cie, &unused, &version, &augmentation, &unused, &unused_signed, &facts->return_column,
				 &bytes, &unused, &offset_size, NULL) != DW_DLV_OK)
		return false;
	facts->start = start;
	facts->length = length;
	facts->offset = offset;
	facts->augmentation = augmentation;
	return true;
}

static enum dwarf_rule_kind kind_of(Dwarf_Small type, uint32_t reg, bool is_cfa)
{
	if (type == DW_EXPR_EXPRESSION || type == DW_EXPR_VAL_EXPRESSION)
		return is_cfa || type == DW_EXPR_VAL_EXPRESSION ? DWARF_RULE_IS_EXPRESSION : DWARF_RULE_AT_EXPRESSION;
	if (type == DW_EXPR_VAL_OFFSET)
		return DWARF_RULE_CFA_PLUS;
	if (reg == DW_FRAME_UNDEFINED_VAL)
		return DWARF_RULE_UNDEFINED;
	if (reg == DW_FRAME_SAME_VAL)
		return DWARF_RULE_SAME;
	return reg == DW_FRAME_CFA_COL3 ? DWARF_RULE_AT_CFA : DWARF_RULE_REGISTER;
}

static bool read_rule(Dwarf_Fde fde, uint64_t pc, bool is_cfa, uint16_t column, struct dwarf_rule *rule)
{
	Dwarf_Small type = 0;
	Dwarf_Signed offset = 0;
	Dwarf_Addr row_pc = 0, next_pc = 0;
	Dwarf_Bool has_more = false;
#ifdef FUW_OLD_LIBDWARF
	Dwarf_Signed has_offset = 0, reg = 0;
	Dwarf_Ptr block = NULL;
	const int status = is_cfa ? dwarf_get_fde_info_for_cfa_reg3_b(fde, pc, &type, &has_offset, &reg, &offset,
								      &block, &row_pc, &has_more, &next_pc, NULL)
				  : dwarf_get_fde_info_for_reg3_b(fde, column, pc, &type, &has_offset, &reg, &offset,
								  &block, &row_pc, &has_more, &next_pc, NULL);
	const struct bytes expression = {block, (size_t)offset};
#else
	Dwarf_Unsigned has_offset = 0, reg = 0;
	Dwarf_Block block = {0};
	const int status = is_cfa ? dwarf_get_fde_info_for_cfa_reg3_c(fde, pc, &type, &has_offset, &reg, &offset,
								      &block, &row_pc, &has_more, &next_pc, NULL)
				  : dwarf_get_fde_info_for_reg3_c(fde, column, pc, &type, &has_offset, &reg, &offset,
								  &block, &row_pc, &has_more, &next_pc, NULL);
	const struct bytes expression = {block.bl_data, block.bl_len};
#endif

	*rule = (struct dwarf_rule){.kind = kind_of(type, (uint32_t)reg, is_cfa), .next_pc = has_more ? next_pc : 0};
	if (rule->kind == DWARF_RULE_AT_EXPRESSION || rule->kind == DWARF_RULE_IS_EXPRESSION) {
		rule->expression = expression;
	} else {
		rule->reg = (uint32_t)reg;
		rule->offset = rule->kind == DWARF_RULE_REGISTER && !is_cfa ? 0 : offset;
	}
	return status == DW_DLV_OK;
}

bool fuw_dwarf_cfa_rule(Dwarf_Fde fde, uint64_t pc, struct dwarf_rule *rule)
{
	return read_rule(fde, pc, true, 0, rule);
}

bool fuw_dwarf_register_rule(Dwarf_Fde fde, uint64_t pc, uint16_t column, struct dwarf_rule *rule)
{
	return read_rule(fde, pc, false, column, rule);
}
