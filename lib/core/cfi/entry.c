#include "core/cfi/entry.h"

/* Every FDE runs its CIE's program, so a huge CIE would make a pass over all FDEs quadratic. */
enum { CIE_BYTES_MAX = 1024 };

static uint64_t read_format(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & POINTER_FORMAT) {
	case POINTER_NATIVE:
	case POINTER_SIGNED_NATIVE:
	case POINTER_U64:
	case POINTER_S64:
		return cursor_unsigned(cursor, 8);
	case POINTER_ULEB:
		return cursor_uleb(cursor);
	case POINTER_U16:
		return cursor_unsigned(cursor, 2);
	case POINTER_U32:
		return cursor_unsigned(cursor, 4);
	case POINTER_SLEB:
		return cursor_sleb(cursor);
	case POINTER_S16:
		return cursor_signed(cursor, 2);
	case POINTER_S32:
		return cursor_signed(cursor, 4);
	default:
		return cursor_fail(cursor);
	}
}

static uint64_t address_of(const struct cursor *cursor, const struct section *section)
{
	return section->address + (uint64_t)(cursor->at - section->data);
}

uint64_t fuw_cfi_read_pointer(struct cursor *cursor, const struct section *section, uint8_t encoding,
			      struct pointer_origins origins)
{
	uint64_t origin = 0;

	switch (encoding & POINTER_ORIGIN) {
	case 0:
	case POINTER_FROM_TEXT:
		break;
	case POINTER_FROM_ITSELF:
		origin = address_of(cursor, section);
		break;
	case POINTER_FROM_DATA:
		origin = origins.data;
		break;
	case POINTER_FROM_FUNCTION:
		origin = origins.function;
		break;
	case POINTER_ALIGNED:
		cursor_take(cursor, -address_of(cursor, section) & 7);
		break;
	default:
		return cursor_fail(cursor);
	}

	const uint64_t value = read_format(cursor, encoding);

	return value ? origin + value : 0;
}

struct cfi_entry {
	struct cursor body; /* what follows the id */
	uint64_t cie_offset;
	bool is_cie;
};

static inline struct cfi_entry read_entry(const struct cfi *cfi, uint64_t offset)
{
	struct cursor cursor = cursor_in(&cfi->frames, offset);
	const uint64_t short_length = cursor_unsigned(&cursor, 4);
	const bool is_long = short_length == UINT32_MAX;
	const uint64_t length = is_long ? cursor_unsigned(&cursor, 8) : short_length;
	struct cfi_entry entry = {.body = cursor_take(&cursor, length)};

	if (cfi->is_debug_frame) {
		entry.cie_offset = is_long ? cursor_unsigned(&entry.body, 8) : cursor_unsigned(&entry.body, 4);
		entry.is_cie = entry.cie_offset == (is_long ? UINT64_MAX : UINT32_MAX);
	} else {
		const uint64_t distance = cursor_unsigned(&entry.body, 4);

		entry.cie_offset = offset + (is_long ? 12 : 4) - distance;
		entry.is_cie = !distance;
	}
	return entry;
}

static bool read_augmentation(const struct cfi *cfi, struct cursor letters, struct cursor data, struct cie *cie)
{
	for (;;) {
		switch (cursor_byte(&letters)) {
		case 'R':
			cie->address_encoding = cursor_byte(&data);
			break;
		case 'L':
			cie->lsda_encoding = cursor_byte(&data);
			break;
		case 'P':
			cie->personality_encoding = cursor_byte(&data);
			if (cie->personality_encoding != POINTER_OMITTED)
				cie->personality = fuw_cfi_read_pointer(&data, &cfi->frames, cie->personality_encoding,
									(struct pointer_origins){0});
			break;
		case 'S':
			cie->is_signal_frame = true;
			break;
		case 'B': /* signed with the B key, which is stripped like the other */
		case 'G': /* tagged stack memory */
			break;
		default: /* the end, or a letter whose data the length lets us skip */
			return !data.failed && !(cie->address_encoding & POINTER_INDIRECT);
		}
	}
}

static bool read_cie(const struct cfi *cfi, uint64_t offset, struct cie *cie)
{
	if (offset >= cfi->frames.size)
		return false;
	if (cie->entry == cfi->frames.data + offset)
		return true;

	const struct cfi_entry entry = read_entry(cfi, offset);
	struct cursor body = entry.body;
	const uint8_t version = cursor_byte(&body);
	struct cursor letters = body;

	*cie = (struct cie){.lsda_encoding = POINTER_OMITTED};
	if (!entry.is_cie || cursor_left(&body) > CIE_BYTES_MAX || (version != 1 && version != 3 && version != 4))
		return false;
	while (cursor_byte(&body))
		;
	if (version == 4 && cursor_unsigned(&body, 2) != 8) /* 8-byte addresses and no segments */
		return false;
	cie->code_alignment = cursor_uleb(&body);
	cie->data_alignment = cursor_sleb(&body);

	const uint64_t return_column = version == 1 ? cursor_byte(&body) : cursor_uleb(&body);
	uint8_t letter = cursor_byte(&letters);

	if (letter == 'z') {
		cie->has_augmentation_data = true;
		if (!read_augmentation(cfi, letters, cursor_block(&body), cie))
			return false;
	} else {
		/* Without the length, only letters that have no data can be understood. */
		for (; letter == 'S' || letter == 'B' || letter == 'G'; letter = cursor_byte(&letters))
			cie->is_signal_frame |= letter == 'S';
		if (letter)
			return false;
	}
	if (body.failed || return_column >= REGISTER_COUNT)
		return false;
	cie->return_column = (uint8_t)return_column;
	cie->program = body;
	cie->entry = cfi->frames.data + offset;
	return true;
}

enum cfi_status fuw_cfi_read_fde(const struct cfi *cfi, uint64_t offset, struct fde *fde)
{
	const struct cfi_entry entry = read_entry(cfi, offset);
	struct cursor body = entry.body;

	if (body.failed || entry.is_cie || !read_cie(cfi, entry.cie_offset, &fde->cie))
		return CFI_BAD;
	fde->offset = offset;
	fde->start = fuw_cfi_read_pointer(&body, &cfi->frames, fde->cie.address_encoding, (struct pointer_origins){0});
	fde->end = fde->start + read_format(&body, fde->cie.address_encoding);
	fde->augmentation = fde->cie.has_augmentation_data ? cursor_block(&body) : cursor_take(&body, 0);
	fde->program = body;
	/* Linkers give the FDE of a discarded function the address 0. */
	if (!fde->start)
		fde->end = 0;
	return body.failed || fde->end < fde->start ? CFI_BAD : CFI_OK;
}

bool fuw_cfi_next_fde(const struct cfi *cfi, uint64_t *offset, struct fde *fde)
{
	for (;;) {
		const uint64_t here = *offset;
		const struct cfi_entry entry = read_entry(cfi, here);

		if (entry.body.failed) {
			struct cursor cursor = cursor_in(&cfi->frames, here);

			/* A zero length ends .eh_frame, but is only padding in .debug_frame. */
			if (!cfi->is_debug_frame || cursor_unsigned(&cursor, 4) || cursor.failed)
				return false;
			*offset += 4;
			continue;
		}
		*offset = (uint64_t)(entry.body.end - cfi->frames.data);
		if (fuw_cfi_read_fde(cfi, here, fde) == CFI_OK && fde->start < fde->end)
			return true;
	}
}
