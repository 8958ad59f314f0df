/*
 * libdwarf of 2021 (Debian 12) and since 0.9, as one. Calls that are the same in both are made directly.
 * A handle has an error handler that does nothing, so give NULL for every Dwarf_Error and look at the DW_DLV_ result.
 */
#ifndef FUW_SYMBOLS_DWARF_API_H
#define FUW_SYMBOLS_DWARF_API_H

#include "symbols/elf_file.h"

#include FUW_DWARF_H
#include FUW_LIBDWARF_H

/* libdwarf sees only the sections that the use needs. */
enum dwarf_use { DWARF_FOR_FRAMES, DWARF_FOR_UNITS };

struct dwarf_handle;

/* NULL when there is nothing that libdwarf can read. The file must outlive the handle. */
struct dwarf_handle *fuw_dwarf_open(struct elf_file *file, enum dwarf_use use);

/*
 * One unit of .debug_info alone, with offsets from its start. Otherwise libdwarf first reads into all before it, which
 * for libc's last unit takes hundreds of times as long. perf/symbol_parsers.sh measures this.
 */
struct dwarf_handle *fuw_dwarf_open_unit(const struct dwarf_handle *whole, uint64_t offset);

/* A .dwo file's sections, or one unit's share of those in a .dwp file. */
struct split_sections {
	struct bytes info, abbreviations, strings, string_offsets, range_lists;
};

struct dwarf_handle *fuw_dwarf_open_split(struct elf_file *file, const struct split_sections *split);
void fuw_dwarf_close(struct dwarf_handle *handle);
Dwarf_Debug fuw_dwarf_debug(const struct dwarf_handle *handle);

/* ---- Call frame information ---- */

struct dwarf_frames {
	Dwarf_Cie *cies;
	Dwarf_Fde *fdes; /* sorted by address, as dwarf_get_fde_at_pc() wants them */
	Dwarf_Signed cie_count, fde_count;
};

/* Of .eh_frame or .debug_frame. Gives DW_DLV_OK, DW_DLV_NO_ENTRY or DW_DLV_ERROR. */
int fuw_dwarf_frames(struct dwarf_handle *handle, bool debug_frame, struct dwarf_frames *frames);
void fuw_dwarf_frames_free(struct dwarf_handle *handle, struct dwarf_frames *frames);

struct dwarf_fde_facts {
	uint64_t start, length;
	uint64_t offset;	  /* of the FDE in its section */
	const char *augmentation; /* its CIE's */
	uint16_t return_column;
};

bool fuw_dwarf_fde_facts(Dwarf_Fde fde, struct dwarf_fde_facts *facts);

enum dwarf_rule_kind {
	DWARF_RULE_UNDEFINED,
	DWARF_RULE_SAME,	  /* also a register that no instruction names */
	DWARF_RULE_AT_CFA,	  /* *(CFA + offset) */
	DWARF_RULE_CFA_PLUS,	  /* CFA + offset */
	DWARF_RULE_REGISTER,	  /* reg + offset: the usual CFA, or a register kept in another */
	DWARF_RULE_AT_EXPRESSION, /* *expression */
	DWARF_RULE_IS_EXPRESSION  /* expression */
};

struct dwarf_rule {
	enum dwarf_rule_kind kind;
	uint32_t reg;
	int64_t offset;
	struct bytes expression;
	uint64_t next_pc; /* where the next row starts; 0 in the FDE's last row */
};

/* Each runs the FDE from its start. */
bool fuw_dwarf_cfa_rule(Dwarf_Fde fde, uint64_t pc, struct dwarf_rule *rule);
bool fuw_dwarf_register_rule(Dwarf_Fde fde, uint64_t pc, uint16_t column, struct dwarf_rule *rule);

#endif
