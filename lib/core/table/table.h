/* Reading a compiled table. fastunwind-table(5) describes the bytes. Signal-safe. */
#ifndef FUW_CORE_TABLE_TABLE_H
#define FUW_CORE_TABLE_TABLE_H

#include "core/table/rule.h"
#include "fastunwind.h"

/* What ties a table to its module. A table file's name is these bytes in hex, and ".fuw". */
struct identity {
	uint8_t size;
	bool is_build_id; /* otherwise a hash of the module's contents */
	uint8_t bytes[FUW_BUILD_ID_MAX];
};

enum table_status { TABLE_OK, TABLE_NOT_A_TABLE, TABLE_NEWER, TABLE_CUT_SHORT, TABLE_DAMAGED };

/* A view of bytes that someone else keeps. */
struct table {
	const uint8_t *data;
	size_t size; /* without the slack */
	uint16_t elf_machine;
	/* Checked copies of the header's fields, so that a lookup neither touches nor trusts it. */
	uint8_t page_shift, unit_shift;
	uint32_t rule_count, span, pages_offset;
	uint64_t base;
};
_Static_assert(sizeof(struct table) <= 64, "a lookup reads one cache line of it");

/*
 * Checks the header in constant time. After TABLE_OK, lookups stay inside the bytes whatever those hold. data is
 * 8-byte aligned, and size may include slack after the table.
 */
enum table_status fuw_table_open(struct table *table, const void *data, size_t size);

/* Reads every byte. */
bool fuw_table_checksum_holds(const struct table *table);

bool fuw_table_is_for(const struct table *table, const struct identity *identity);

/* address is as in the ELF file, without the load bias. Gives RULE_NONE outside the table. */
struct rule fuw_table_lookup(const struct table *table, uint64_t address);

/* Starts to fetch what that lookup needs first. */
void fuw_table_prefetch(const struct table *table, uint64_t address);

#endif
