/* What a linker has made, and the room in it for a table. */
#ifndef FUW_TABLES_LINK_LINKED_H
#define FUW_TABLES_LINK_LINKED_H

#include "core/image/image.h"
#include "symbols/elf_file.h"
#include "tables/compile/compile.h"

struct linked {
	struct elf_file *file;
	struct image image;
	struct section room; /* size 0 when there is none */
};

enum linked_kind {
	LINKED_MODULE,
	LINKED_FOREIGN, /* an executable or shared library of a machine that has no tables */
	LINKED_OTHER
};

/* Close it whatever the result. */
enum linked_kind linked_open(struct linked *linked, const char *path);
void linked_close(struct linked *linked);

/* Writes the table, which must fit, into the file. Reports failures. */
bool linked_fill(const struct linked *linked, const struct compiled_table *table);

#endif
