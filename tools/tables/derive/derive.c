#include "tables/derive/derive.h"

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

void derivation_free(struct derivation *derivation)
{
	free(derivation->rows);
}
