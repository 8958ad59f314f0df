/* Any ELF file, or any bytes as the code of one, must give rows that keep the promises of derive.h. */
#include "tables/derive/derive.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct headers {
	Elf64_Ehdr file;
	Elf64_Phdr segment;
};

static void check_rows(const struct derivation *derivation, struct code_range covered)
{
	uint64_t end = 0, bytes = 0;

	for (size_t i = 0; i < derivation->row_count; i++) {
		const struct derived_row *row = &derivation->rows[i];

		assert(end <= row->start && row->start < row->end);
		assert(row->end <= covered.start || covered.end <= row->start);
		assert((row->rule.kind != RULE_NONE) == ((row->rule.flags & RULE_DERIVED) != 0));
		end = row->end;
		bytes += row->end - row->start;
	}
	assert(bytes == derivation->derived_bytes + derivation->unknown_bytes);
}

static void derive_twice(const struct image *image)
{
	const uint64_t entry = ((const Elf64_Ehdr *)(const void *)image->file)->e_entry & 0xffffffff;
	const struct code_range covered = {entry + 96, entry + 128};
	struct derivation first, second;

	derive_rules(image, &covered, 1, &first);
	derive_rules(image, &covered, 1, &second);
	check_rows(&first, covered);
	assert(first.row_count == second.row_count);
	assert(!first.row_count || memcmp(first.rows, second.rows, first.row_count * sizeof *first.rows) == 0);
	derivation_free(&first);
	derivation_free(&second);
}

static void compare_if_possible(const struct image *image)
{
	static FILE *nowhere;
	struct cfi cfi;

	nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
	if (image->elf_machine == EM_X86_64 && fuw_image_cfi(image, &cfi) && cfi.index)
		assert(derive_compare("input", image, &cfi, nowhere) >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	enum { BASE = 0x1000 };
	const struct headers headers = {{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
					 .e_type = ET_EXEC,
					 .e_machine = size % 8 ? EM_X86_64 : EM_AARCH64,
					 .e_entry = BASE,
					 .e_phoff = sizeof(Elf64_Ehdr),
					 .e_phentsize = sizeof(Elf64_Phdr),
					 .e_phnum = 1},
					{.p_type = PT_LOAD,
					 .p_flags = PF_R | PF_X,
					 .p_offset = sizeof headers,
					 .p_vaddr = BASE,
					 .p_filesz = size}};
	const size_t added = size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0 ? 0 : sizeof headers;
	uint8_t *file = malloc(added + size);
	struct image image;

	memcpy(file, &headers, added);
	memcpy(file + added, data, size);
	if (fuw_image_from_file(&image, file, added + size)) {
		derive_twice(&image);
		compare_if_possible(&image);
	}
	free(file);

	struct derivation generated;

	derive_function((struct section){data, size, BASE}, &generated);
	check_rows(&generated, (struct code_range){BASE + size, UINT64_MAX});
	derivation_free(&generated);
	return 0;
}
