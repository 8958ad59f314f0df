/* The dynamic section of a file, and the tables that it points to. */
#ifndef FUW_TABLES_DERIVE_DYNAMIC_H
#define FUW_TABLES_DERIVE_DYNAMIC_H

#include "tables/derive/gaps.h"

/* The value of the first entry with that tag, or 0. */
uint64_t dynamic_value(const struct image *file, int64_t tag);

/* The table that one tag gives the address of, and another the size. */
struct section dynamic_table(const struct image *file, int64_t address_tag, int64_t size_tag);

/* Copies one entry of a table, which may be unaligned. False past its end. */
bool table_entry_at(struct section table, uint64_t position, void *entry, size_t size);

/* A string of a string table; "" when it does not end within the length of any name that we look for. */
const char *short_name_at(struct section strings, uint64_t offset);

/* The address where the kernel starts this file, or 0 for a library. */
uint64_t program_entry(const struct image *file);

#endif
