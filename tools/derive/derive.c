#include "derive/derive.h"

#include "common/memory.h"

#include <stdlib.h>

void derive_rules(const struct image *file, const struct code_range *covered, size_t covered_count,
		  struct derivation *derivation)
{
	(void)file;
	*derivation = (struct derivation){.rows = allocate(covered_count + 1, sizeof *derivation->rows)};
	for (uint64_t i = 0, end = 0; i < covered_count; i++) {
		if (i && end < covered[i].start) {
			derivation->rows[derivation->row_count++] = (struct derived_row){end, covered[i].start, {0}};
			derivation->unknown_bytes += covered[i].start - end;
		}
		if (covered[i].end > end)
			end = covered[i].end;
	}
}

void derivation_free(struct derivation *derivation)
{
	free(derivation->rows);
}

int64_t derive_compare(const char *path, const struct image *file, const struct cfi *cfi, FILE *report)
{
	(void)path, (void)file, (void)cfi, (void)report;
	return -1;
}
