/*
 * Call frame information: .eh_frame or .debug_frame to rows, and rows to rules or to the caller's registers.
 * Signal-safe. No call reads outside the bytes given or runs without bound, whatever they hold, even if they change
 * meanwhile.
 */
#ifndef FUW_CORE_CFI_CFI_H
#define FUW_CORE_CFI_CFI_H

#include "core/table/rule.h"

/* Bytes that we can read, and the address that they have for the code that they describe. */
struct section {
	const uint8_t *data;
	size_t size;
	uint64_t address;
};

/* As in .eh_frame_hdr: both are offsets from cfi.index_base. */
struct cfi_index_entry {
	int32_t start, fde;
};

struct cfi {
	struct section frames; /* may run on past the terminator, to the end of the segment */
	const uint8_t *index;  /* sorted cfi_index_entry, perhaps unaligned; without it, a search reads every FDE */
	size_t index_count;
	uint64_t index_base;
	uint16_t elf_machine;
	bool is_debug_frame;
};

enum cfi_status {
	CFI_OK,
	CFI_NO_FDE,
	CFI_BAD,	    /* damaged or unsupported */
	CFI_UNREADABLE,	    /* the memory reader refused */
	CFI_NEEDS_REGISTER, /* the CFA or the return address needs a register that is not known */
	CFI_OUTERMOST	    /* the return address is undefined */
};

enum cfi_how {
	CFI_SAME, /* also where nothing was said */
	CFI_UNDEFINED,
	CFI_AT_OFFSET,
	CFI_IS_OFFSET,
	CFI_IN_REGISTER,
	CFI_AT_EXPRESSION,
	CFI_IS_EXPRESSION
};

enum {
	CFI_NO_REGISTER = 0xff, /* as cfa_register: none was given, or not an integer register */
	CFI_REMEMBERED_MAX = 64 /* how deeply remember_state may nest */
};

/* A row has a column for each integer register, and then one for the machine's vector length. */
enum { CFI_VECTOR_LENGTH = REGISTER_COUNT, CFI_COLUMN_COUNT };

/* The state of the CFI program at one address. An expression is named by its length field's offset in frames. */
struct cfi_row {
	int64_t cfa_offset;
	int32_t cfa_expression;
	int32_t operand[CFI_COLUMN_COUNT];
	uint8_t how[CFI_COLUMN_COUNT]; /* enum cfi_how */
	uint8_t cfa_register, return_column;
	bool cfa_is_expression, is_signal_frame, ra_is_signed;
};

struct memory {
	bool (*read_word)(void *reader, uint64_t address, uint64_t *word);
	void *reader;
};

/* What a function's FDE says of it. */
struct cfi_function {
	uint64_t start, end;
	uint64_t fde_address;
	uint64_t lsda, personality; /* 0 when absent */
	bool lsda_is_indirect, personality_is_indirect;
};

/* Sets the index from an .eh_frame_hdr, if that has a usable one, and gives the address of .eh_frame, or 0. */
uint64_t fuw_cfi_read_header(struct cfi *cfi, struct section header);

/*
 * Gives the number of FDEs. When they all fit in entries, fills and sorts those and makes them the index, unless some
 * code lies 2 GiB or more from frames.address.
 */
size_t fuw_cfi_build_index(struct cfi *cfi, struct cfi_index_entry *entries, size_t capacity);

enum cfi_status fuw_cfi_function_at(const struct cfi *cfi, uint64_t address, struct cfi_function *function);
enum cfi_status fuw_cfi_row_at(const struct cfi *cfi, uint64_t address, struct cfi_row *row);

/* For a position below index_count. The function may be empty. */
enum cfi_status fuw_cfi_function_in_index(const struct cfi *cfi, size_t position, struct cfi_function *function);

struct cfi_visitor {
	void (*visit)(void *context, uint64_t start, uint64_t end, const struct cfi_row *row);
	void *context;
	struct cfi_row *remembered; /* room for CFI_REMEMBERED_MAX */
};

/* Visits a function's rows in order, in linear time. None is empty, and after CFI_OK they have covered it all. */
enum cfi_status fuw_cfi_visit_rows(const struct cfi *cfi, const struct cfi_function *function,
				   const struct cfi_visitor *visitor);

/* Gives RULE_CFI for a row that no other kind expresses exactly. */
struct rule fuw_cfi_rule_for(const struct cfi *cfi, const struct cfi_row *row);

/*
 * Turns a frame's registers into its caller's; after a failure they are unchanged. The new pc keeps its signature.
 * A register that cannot be recovered, other than sp and the return address, just becomes unknown. So does the
 * link register, which the call overwrote. One that the row does not mention keeps its value.
 */
enum cfi_status fuw_cfi_unwind(const struct cfi *cfi, const struct cfi_row *row, const struct memory *memory,
			       struct registers *registers);

#endif
