#include "tables/derive/derive.h"

#include "common/memory.h"
#include "tables/derive/aarch64.h"
#include "tables/derive/search.h"

#include <stdlib.h>

void derive_rules(const struct image *file, const struct code_range *covered, size_t covered_count,
		  struct derivation *derivation)
{
	struct row_writer writer = {.derivation = derivation};

	*derivation = (struct derivation){0};
	if (file->elf_machine == EM_AARCH64) {
		add_aarch64_rows(&writer, file, covered, covered_count);
	} else if (file->elf_machine == EM_X86_64) {
		struct code_map map;

		map_create(&map, file, covered, covered_count);
		explain_code(&map, covered, covered_count);
		add_rows_of_map(&writer, &map);
		map_free(&map);
	}
}

void derive_function(struct section code, struct derivation *derivation)
{
	/* The analysis reads files, so the code goes into one. A second segment stands for all that it calls. */
	const uint64_t start = sizeof(Elf64_Ehdr), base = UINT64_C(1) << 32;
	const Elf64_Phdr segments[] = {
		{.p_type = PT_LOAD, .p_flags = PF_R | PF_X, .p_offset = start, .p_vaddr = base, .p_filesz = code.size},
		{.p_type = PT_LOAD, .p_flags = PF_X, .p_filesz = 2 * base}};
	uint8_t *const bytes = allocate(start + code.size, 1);
	const struct image file = {segments, bytes, start + code.size, 0, 2, EM_X86_64};
	struct row_writer writer = {.derivation = derivation};
	struct code_map map;

	*derivation = (struct derivation){0};
	if (code.size)
		memcpy(bytes + start, code.data, code.size);
	map_create(&map, &file, NULL, 0);
	explain_function(&map, base);
	add_rows_of_map(&writer, &map);
	map_free(&map);
	free(bytes);
	for (size_t i = 0; i < derivation->row_count; i++) {
		struct derived_row *row = &derivation->rows[i];

		row->start += code.address - base;
		row->end += code.address - base;
		/* Such a rule depends on the low bits of the address. */
		if (row->rule.kind == RULE_PLT)
			row->rule = (struct rule){0};
	}
}

void derivation_free(struct derivation *derivation)
{
	free(derivation->rows);
}
