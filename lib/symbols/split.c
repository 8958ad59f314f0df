#include "symbols/split.h"

#include "symbols/package.h"
#include "symbols/shortage.h"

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
	struct split_sections sections;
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

static bool find_root(struct dwarf_source *source, struct wanted_unit *wanted)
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
	uint64_t id;

	memcpy(&id, &wanted->id, sizeof id);
	if (!fuw_split_sections(file, id, &wanted->sections))
		return false;
	if (fuw_source_start(&wanted->source, file, fuw_dwarf_open_split(file, &wanted->sections)) &&
	    find_root(&wanted->source, wanted))
		return true;
	fuw_dwarf_close(wanted->source.handle);
	return false;
}

static struct split_file *find_file(struct split_files *files, const struct die_facts *entry,
				    struct wanted_unit *wanted)
{
	struct split_file *file = fuw_checked(malloc(sizeof *file));

	if (!file || !((files->package && accept_file(wanted, files->package)) ||
		       fuw_find_split_file(files->search, files->module, entry->build_folder, entry->split_name,
					   accept_file, wanted))) {
		free(file);
		return NULL;
	}
	*file = (struct split_file){wanted->source, files->newest};
	files->newest = file;
	if (!files->package && fuw_elf_section(file->source.file, ".debug_cu_index"))
		files->package = file->source.file;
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
		addressing->lists = wanted.sections.range_lists;
		addressing->list_index = addressing->offset_size == 8 ? 20 : 12; /* right after the header */
	}
	return true;
}

void fuw_split_close(struct split_files *files)
{
	for (struct split_file *file; (file = files->newest);) {
		files->newest = file->older;
		fuw_dwarf_close(file->source.handle);
		if (file->source.file != files->package)
			fuw_elf_close(file->source.file);
		free(file);
	}
	fuw_elf_close(files->package);
}
