/* The object file that reserves room for a table in a link, and holds the note that points to that room. */
#ifndef FUW_TABLES_LINK_ROOM_H
#define FUW_TABLES_LINK_ROOM_H

#include <stdint.h>
#include <stdio.h>

/* The room starts with this until it is filled, so that no linker folds it with other zeros. */
#define ROOM_MARK "fastunwind: room"

/* elf_machine is EM_X86_64 or EM_AARCH64. Failures show in the stream's error flag. */
void room_write_object(FILE *stream, uint16_t elf_machine, uint32_t size);

#endif
