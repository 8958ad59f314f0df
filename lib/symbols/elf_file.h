/* An ELF file in memory, with its sections uncompressed on demand. It holds no descriptor. */
#ifndef FUW_SYMBOLS_ELF_FILE_H
#define FUW_SYMBOLS_ELF_FILE_H

#include "symbols/bytes.h"

#include <gelf.h>

struct elf_section {
	const char *name;
	GElf_Shdr header; /* as in the file */
	struct bytes contents;
	void *buffer;
	bool is_loaded;
};

struct elf_file {
	Elf *elf;
	char *path;
	GElf_Ehdr header;
	struct bytes image;
	struct bytes build_id; /* size 0 when there is none */
	struct elf_section *sections;
	size_t section_count;
	bool is_under_root;	/* its path is that of another mount namespace */
	const char *unreadable; /* the name of a section whose contents could not be had */
};

/* Each gives 0, -ENOEXEC for what is not ELF, or another negative errno value. */
int fuw_elf_open(const char *path, struct elf_file **file);
int fuw_elf_open_under(const char *root, const char *path, struct elf_file **file); /* links stay under the root too */
int fuw_elf_copy(const char *name, struct bytes image, struct elf_file **file);
void fuw_elf_close(struct elf_file *file);

/* NULL unless the file has contents for it. ".debug_x" also finds ".zdebug_x". */
struct elf_section *fuw_elf_section(const struct elf_file *file, const char *name);

/* Empty when the section is NULL or cannot be read. */
struct bytes fuw_elf_contents(struct elf_file *file, struct elf_section *section);

static inline struct bytes fuw_elf_bytes(struct elf_file *file, const char *name)
{
	return fuw_elf_contents(file, fuw_elf_section(file, name));
}

/* The size of those contents, without reading them. */
uint64_t fuw_elf_contents_size(const struct elf_file *file, const struct elf_section *section);

/* From an address to the end of the segment that holds it. Empty when none does. */
struct bytes fuw_elf_bytes_at(const struct elf_file *file, uint64_t address);

bool fuw_elf_has_build_id(const struct elf_file *file, struct bytes build_id);

/* The path up to its last slash, with its links resolved where that can be done. NULL, or for free(). */
char *fuw_elf_folder(const struct elf_file *file);

#endif
