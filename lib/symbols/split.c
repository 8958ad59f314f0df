#include "symbols/split.h"

#include <stdlib.h>

struct split_file {
	struct dwarf_source source;
	struct split_file *older;
};

/* What is looked for, and where it was found. */
struct wanted_unit {
	Dwarf_Sig8 id;
	struct dwarf_source source;
	uint64_t root;
	uint64_t lists; /* where its part of .debug_rnglists.dwo starts */
};

static bool read_unit_id(struct dwarf_source *source, Dwarf_Die root, Dwarf_Sig8 *id)
{
	Dwarf_Sig8 *in_header = NULL;
	Dwarf_Attribute attribute;
	Dwarf_Unsigned unused;
	Dwarf_Half unused_half;
	Dwarf_Bool unused_flag;

	if (dwarf_attr(root, DW_AT_GNU_dwo_id, &attribute, &source->error) == DW_DLV_OK) {
		const bool ok = dwarf_formsig8_const(attribute, id, &source->error) == DW_DLV_OK;

		dwarf_dealloc_attribute(attribute);
		return ok;
	}
	if (dwarf_cu_header_basics(root, &unused_half, &unused_flag, &unused_flag, &unused_half, &unused_half,
				   &unused_half, &in_header, &unused, &unused, &source->error) != DW_DLV_OK ||
	    !in_header)
		return false;
	*id = *in_header;
	return true;
}

static bool is_package(const struct elf_file *file)
{
	return fuw_elf_section(file, ".debug_cu_index") != NULL;
}

static bool find_in_package(struct dwarf_source *source, struct wanted_unit *wanted)
{
	Dwarf_Debug_Fission_Per_CU parts = {0};
	Dwarf_Off root;

	if (dwarf_get_debugfission_for_key(source->debug, &wanted->id, "cu", &parts, &source->error) != DW_DLV_OK ||
	    dwarf_get_cu_die_offset_given_cu_header_offset_b(source->debug, parts.pcu_offset[DW_SECT_INFO], true, &root,
							     &source->error) != DW_DLV_OK)
		return false;
	wanted->root = root;
	wanted->lists = parts.pcu_offset[DW_SECT_RNGLISTS];
	return true;
}

static bool find_in_object(struct dwarf_source *source, struct wanted_unit *wanted)
{
	bool found = false;
	Dwarf_Off offset = 0;
	Dwarf_Sig8 id;
	int status;

	for (Dwarf_Die root; !found && (root = fuw_entry_next_root(source, &status));) {
		found = read_unit_id(source, root, &id) && memcmp(&id, &wanted->id, sizeof id) == 0 &&
			dwarf_dieoffset(root, &offset, &source->error) == DW_DLV_OK;
		dwarf_dealloc_die(root);
	}
	wanted->root = offset;
	return found;
}

static bool accept_file(void *arg, struct elf_file *file)
{
	struct wanted_unit *wanted = arg;

	if (fuw_source_open(&wanted->source, file, DWARF_FOR_SPLIT_UNITS) &&
	    (is_package(file) ? find_in_package : find_in_object)(&wanted->source, wanted))
		return true;
	fuw_dwarf_close(wanted->source.handle);
	return false;
}

static struct split_file *find_file(struct split_files *files, const struct die_facts *entry,
				    struct wanted_unit *wanted)
{
	if (files->package && find_in_package(&files->package->source, wanted))
		return files->package;

	struct split_file *file = malloc(sizeof *file);

	if (!file || !fuw_find_split_file(files->search, files->module, entry->build_folder, entry->split_name,
					  accept_file, wanted)) {
		free(file);
		return NULL;
	}
	*file = (struct split_file){wanted->source, files->newest};
	files->newest = file;
	if (is_package(file->source.file))
		files->package = file;
	return file;
}

bool fuw_split_follow(struct split_files *files, Dwarf_Die skeleton, const struct die_facts *entry,
		      struct unit_functions *unit)
{
	struct addressing *addressing = &unit->addressing;
	struct wanted_unit wanted = {0};
	struct split_file *file =
		read_unit_id(unit->root.source, skeleton, &wanted.id) ? find_file(files, entry, &wanted) : NULL;

	if (!file)
		return false;
	unit->root = (struct entry_place){&file->source, wanted.root};
	if (addressing->version < 5) {
		addressing->lists = fuw_bytes_from(addressing->lists, entry->split_list_base.number);
	} else {
		addressing->lists =
			fuw_bytes_from(fuw_elf_bytes(file->source.file, ".debug_rnglists.dwo"), wanted.lists);
		addressing->list_index = addressing->offset_size == 8 ? 20 : 12; /* right after the header */
	}
	return true;
}

void fuw_split_close(struct split_files *files)
{
	for (struct split_file *file; (file = files->newest);) {
		files->newest = file->older;
		fuw_dwarf_close(file->source.handle);
		fuw_elf_close(file->source.file);
		free(file);
	}
}
