/* The entries of .eh_frame and .debug_frame, and the pointers in them. Private to lib/core/cfi. */
#ifndef FUW_CORE_CFI_ENTRY_H
#define FUW_CORE_CFI_ENTRY_H

#include "core/cfi/cursor.h"

/* DW_EH_PE_*: a format, what the value counts from, and whether it is the address of the pointer. */
enum pointer_encoding {
	POINTER_NATIVE = 0x00,
	POINTER_ULEB = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_SIGNED_NATIVE = 0x08,
	POINTER_SLEB = 0x09,
	POINTER_S16 = 0x0a,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_FORMAT = 0x0f,

	POINTER_FROM_ITSELF = 0x10,
	POINTER_FROM_TEXT = 0x20,
	POINTER_FROM_DATA = 0x30,
	POINTER_FROM_FUNCTION = 0x40,
	POINTER_ALIGNED = 0x50,
	POINTER_ORIGIN = 0x70,

	POINTER_INDIRECT = 0x80,
	POINTER_OMITTED = 0xff
};

struct cie {
	const uint8_t *entry; /* which CIE this is; NULL for none */
	struct cursor program;
	uint64_t code_alignment, data_alignment, personality;
	uint8_t address_encoding, lsda_encoding, personality_encoding, return_column;
	bool has_augmentation_data, is_signal_frame;
};

struct fde {
	struct cie cie;
	struct cursor augmentation, program;
	uint64_t offset, start, end;
};

/* What a pointer may count from. Both machines' ABIs leave the text and data origins of .eh_frame at zero. */
struct pointer_origins {
	uint64_t data, function;
};

/* The cursor is in the section. Does not follow an indirect pointer. A stored zero stays zero. */
uint64_t fuw_cfi_read_pointer(struct cursor *cursor, const struct section *section, uint8_t encoding,
			      struct pointer_origins origins);

/* fde->cie.entry must be NULL or left by an earlier call for the same frames: that CIE is not read again. */
enum cfi_status fuw_cfi_read_fde(const struct cfi *cfi, uint64_t offset, struct fde *fde);

/* Reads the first FDE from *offset on that is sound and covers code, and moves *offset past it. Same condition. */
bool fuw_cfi_next_fde(const struct cfi *cfi, uint64_t *offset, struct fde *fde);

enum cfi_status fuw_cfi_find_fde(const struct cfi *cfi, uint64_t address, struct fde *fde);

#endif
