/* A 64-bit little-endian ELF module, loaded or as a file's bytes, read through its program headers. Signal-safe. */
#ifndef FUW_CORE_IMAGE_IMAGE_H
#define FUW_CORE_IMAGE_IMAGE_H

#include "core/cfi/cfi.h"
#include "core/table/table.h"

/*
 * An embedded table is announced by a note with this name and type. Its descriptor is a table_note, aligned to only
 * 4 bytes.
 */
#define TABLE_NOTE_NAME "fastunwind"
enum { TABLE_NOTE_TYPE = 1 };

struct table_note {
	int32_t offset; /* from this field to the table */
	uint32_t size;	/* the room reserved for it */
};

struct image {
	const Elf64_Phdr *segments;
	const uint8_t *file; /* NULL for a loaded module */
	size_t file_size;
	uint64_t bias; /* where it is loaded, minus where it was linked. May be set for a file too. */
	uint16_t segment_count;
	uint16_t elf_machine;
};

/* NULL unless the 8-byte aligned bytes start with the header of such a file. */
const Elf64_Ehdr *fuw_image_header(const void *bytes, size_t size);

/* False unless the 8-byte aligned bytes start with an ELF header and hold the program headers. */
bool fuw_image_from_file(struct image *image, const void *file, size_t size);

/* From a link-time address to the end of the readable segment that holds it; the result's address has the bias. */
struct section fuw_image_bytes_at(const struct image *image, uint64_t address);

bool fuw_image_is_code(const struct image *image, uint64_t address);

/*
 * The whole of an executable segment: the one that holds a link-time address, or the first. Empty if there is none.
 * One that is loaded and execute-only has no data.
 */
struct section fuw_image_code_around(const struct image *image, uint64_t address);
struct section fuw_image_first_code(const struct image *image);

/* The link-time addresses that its segments span. */
void fuw_image_span(const struct image *image, uint64_t *start, uint64_t *end);

/* These two have size 0 when there is none. */
struct section fuw_image_build_id(const struct image *image);
struct section fuw_image_embedded_table(const struct image *image);

/* The build id, or else a hash that reads all of the code and is the same loaded, on disk and stripped. */
void fuw_image_identity(const struct image *image, struct identity *identity);

/*
 * Tells apart different code with one build id: a hash of .eh_frame and of where the code ends. It is never 0, and is
 * the same loaded, on disk and stripped.
 */
uint64_t fuw_image_fingerprint(const struct image *image);
enum { FINGERPRINT_IS_SET = 1, FINGERPRINT_HAS_CFI = 2 };

/* Finds .eh_frame by PT_GNU_EH_FRAME. Its addresses have the bias. */
bool fuw_image_cfi(const struct image *image, struct cfi *cfi);

/* The rest is for a file only, and goes by its section headers. */
const Elf64_Shdr *fuw_image_sections(const struct image *image, size_t *count);
const Elf64_Shdr *fuw_image_section_named(const struct image *image, const char *name);

/* The link-time address and size of an allocated section. */
bool fuw_image_find_section(const struct image *image, const char *name, uint64_t *address, uint64_t *size);

struct symbol_list {
	const Elf64_Sym *at;
	size_t count;
	const char *names; /* the last one is terminated */
	size_t names_size;
};

/* For SHT_SYMTAB or SHT_DYNSYM. The list is empty after false. */
bool fuw_image_symbols(const struct image *image, uint32_t type, struct symbol_list *list);

#endif
