#include "symbols/entry.h"

#include "symbols/shortage.h"

/* Concrete, abstract and declared instances make three. This only ends a loop. */
enum { ORIGIN_LIMIT = 16 };

bool fuw_source_start(struct dwarf_source *source, struct elf_file *file, struct dwarf_handle *handle)
{
	*source = (struct dwarf_source){.file = file, .handle = handle};
	source->debug = source->handle ? fuw_dwarf_debug(source->handle) : NULL;
	return source->debug != NULL;
}

Dwarf_Die fuw_entry_at(struct entry_place place)
{
	Dwarf_Die die;

	if (!place.source || !place.source->debug ||
	    dwarf_offdie_b(place.source->debug, place.offset, true, &die, &place.source->error) != DW_DLV_OK)
		return NULL;
	return die;
}

Dwarf_Die fuw_entry_next_root(struct dwarf_source *source, int *status)
{
	Dwarf_Unsigned unused;
	Dwarf_Half unused_half;
	Dwarf_Sig8 signature;
	Dwarf_Die die;

	*status =
		dwarf_next_cu_header_d(source->debug, true, &unused, &unused_half, &unused, &unused_half, &unused_half,
				       &unused_half, &signature, &unused, &unused, &unused_half, &source->error);
	if (*status != DW_DLV_OK)
		return NULL;
	if (dwarf_siblingof_b(source->debug, NULL, true, &die, &source->error) == DW_DLV_OK)
		return die;
	*status = DW_DLV_ERROR;
	return NULL;
}

static bool read_value(struct dwarf_source *source, Dwarf_Attribute attribute, Dwarf_Half form,
		       struct entry_value *value)
{
	Dwarf_Unsigned number = 0;
	Dwarf_Signed signed_number = 0;
	int status;

	value->kind = VALUE_PLAIN;
	switch (form) {
	case DW_FORM_addr:
		status = dwarf_formaddr(attribute, &number, &source->error);
		break;
	case DW_FORM_addrx:
	case DW_FORM_addrx1:
	case DW_FORM_addrx2:
	case DW_FORM_addrx3:
	case DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		value->kind = VALUE_INDEX;
		status = dwarf_get_debug_addr_index(attribute, &number, &source->error);
		break;
	case DW_FORM_sec_offset:
		status = dwarf_global_formref(attribute, &number, &source->error);
		break;
	case DW_FORM_sdata:
	case DW_FORM_implicit_const:
		value->kind = VALUE_LENGTH;
		status = dwarf_formsdata(attribute, &signed_number, &source->error);
		number = (uint64_t)signed_number;
		break;
	default:
		value->kind = form == DW_FORM_rnglistx ? VALUE_INDEX : VALUE_LENGTH;
		status = dwarf_formudata(attribute, &number, &source->error);
	}
	value->number = number;
	return status == DW_DLV_OK;
}

/* A string in a shared file that is missing is NULL, and no damage. */
static bool read_string(struct dwarf_source *source, Dwarf_Attribute attribute, Dwarf_Half form, const char **text)
{
	Dwarf_Off offset;

	if (form != DW_FORM_GNU_strp_alt && form != DW_FORM_strp_sup)
		return dwarf_formstring(attribute, (char **)text, &source->error) == DW_DLV_OK;
	if (source->shared && dwarf_global_formref(attribute, &offset, &source->error) == DW_DLV_OK) {
		struct elf_file *file = source->shared->file;

		*text = fuw_string_at(fuw_elf_bytes(file, ".debug_str"), offset);
	}
	return true;
}

static bool read_reference(struct dwarf_source *source, Dwarf_Attribute attribute, Dwarf_Half form,
			   struct entry_place *place)
{
	/* fuw_dwarf_open() puts DW_FORM_strp_sup in place of DW_FORM_ref_sup4. */
	const bool is_shared = form == DW_FORM_GNU_ref_alt || form == DW_FORM_strp_sup || form == DW_FORM_ref_sup8;
	Dwarf_Off offset;

	if (dwarf_global_formref(attribute, &offset, &source->error) != DW_DLV_OK)
		return is_shared;
	if (form == DW_FORM_ref_addr && source->whole)
		source = source->whole;
	*place = (struct entry_place){is_shared ? source->shared : source, offset};
	return true;
}

static struct entry_value *value_for(struct die_facts *entry, Dwarf_Half name)
{
	switch (name) {
	case DW_AT_low_pc:
		return &entry->low_pc;
	case DW_AT_high_pc:
		return &entry->high_pc;
	case DW_AT_ranges:
		return &entry->ranges;
	case DW_AT_call_file:
		return &entry->call_file;
	case DW_AT_call_line:
		return &entry->call_line;
	case DW_AT_call_column:
		return &entry->call_column;
	case DW_AT_stmt_list:
		return &entry->line_table;
	case DW_AT_addr_base:
	case DW_AT_GNU_addr_base:
		return &entry->address_base;
	case DW_AT_rnglists_base:
		return &entry->list_index;
	case DW_AT_GNU_ranges_base:
		return &entry->split_list_base;
	default:
		return NULL;
	}
}

static const char **string_for(struct die_facts *entry, Dwarf_Half name)
{
	switch (name) {
	case DW_AT_name:
		return &entry->name;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return &entry->linkage_name;
	case DW_AT_comp_dir:
		return &entry->build_folder;
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
		return &entry->split_name;
	default:
		return NULL;
	}
}

static bool read_attribute(struct dwarf_source *source, Dwarf_Attribute attribute, struct die_facts *entry)
{
	Dwarf_Half name, form;

	if (dwarf_whatattr(attribute, &name, &source->error) != DW_DLV_OK ||
	    dwarf_whatform(attribute, &form, &source->error) != DW_DLV_OK)
		return false;
	if (name == DW_AT_abstract_origin || name == DW_AT_specification)
		return read_reference(source, attribute, form, &entry->origin);
	if (value_for(entry, name))
		return read_value(source, attribute, form, value_for(entry, name));
	return !string_for(entry, name) || read_string(source, attribute, form, string_for(entry, name));
}

bool fuw_entry_read(struct dwarf_source *source, Dwarf_Die die, struct die_facts *entry)
{
	Dwarf_Attribute *attributes;
	Dwarf_Signed count;
	const int status = dwarf_attrlist(die, &attributes, &count, &source->error);
	bool ok = true;

	*entry = (struct die_facts){0};
	if (status != DW_DLV_OK)
		return status == DW_DLV_NO_ENTRY;
	for (Dwarf_Signed i = 0; i < count; i++) {
		ok = ok && read_attribute(source, attributes[i], entry);
		dwarf_dealloc_attribute(attributes[i]);
	}
	dwarf_dealloc(source->debug, attributes, DW_DLA_LIST);
	return ok;
}

bool fuw_entry_address(const struct addressing *unit, struct entry_value value, uint64_t *address)
{
	*address = value.number;
	return value.kind != VALUE_INDEX || fuw_indexed_address(unit, value.number, address);
}

bool fuw_entry_add_ranges(const struct die_facts *entry, const struct addressing *unit, struct range_map *map,
			  uint64_t value)
{
	uint64_t start, end;

	if (entry->ranges.kind)
		return fuw_add_range_list(unit, entry->ranges.number, entry->ranges.kind == VALUE_INDEX, map, value);
	if (!entry->low_pc.kind || !entry->high_pc.kind)
		return true;
	return fuw_entry_address(unit, entry->low_pc, &start) && fuw_entry_address(unit, entry->high_pc, &end) &&
	       fuw_add_code_range(unit, start, entry->high_pc.kind == VALUE_LENGTH ? start + end : end, map, value);
}

const char *fuw_entry_name(struct entry_place place)
{
	const char *name = NULL;
	struct die_facts entry;
	Dwarf_Die die;

	for (int i = 0; i < ORIGIN_LIMIT && (die = fuw_entry_at(place)); i++) {
		const bool ok = fuw_entry_read(place.source, die, &entry);

		dwarf_dealloc_die(die);
		if (!ok)
			break;
		if (entry.linkage_name)
			return entry.linkage_name;
		if (!name)
			name = entry.name;
		place = entry.origin;
	}
	/* The mangled name may have been in an entry that could not be read. */
	if (place.source)
		fuw_shortage_check();
	return name;
}
