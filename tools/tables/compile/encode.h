/* From rows to the bytes of a table. */
#ifndef FUW_TABLES_COMPILE_ENCODE_H
#define FUW_TABLES_COMPILE_ENCODE_H

#include "tables/compile/compile.h"
#include "tables/rows/rows.h"

/* What the header says beside the layout. */
struct table_label {
	struct identity identity;
	uint64_t source_hash;
	uint16_t elf_machine;
	uint8_t sources; /* TABLE_HAS_DEBUG_FRAME and TABLE_HAS_GO_ROWS */
	uint64_t fingerprint;
};

/* Sets table->data and table->size. False when the rows exceed the format's limits. */
bool encode_table(const struct rows *rows, const struct table_label *label, struct compiled_table *table);

#endif
