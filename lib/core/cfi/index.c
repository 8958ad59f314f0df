/* From an address to its FDE. */
#include "core/cfi/entry.h"

enum { SEARCH_WAYS = 8, EMPTY_FDES_MAX = 16 };

uint64_t fuw_cfi_read_header(struct cfi *cfi, struct section header)
{
	const struct pointer_origins origins = {.data = header.address};
	struct cursor cursor = cursor_in(&header, 0);
	const uint8_t version = cursor_byte(&cursor);
	const uint8_t frames_encoding = cursor_byte(&cursor);
	const uint8_t count_encoding = cursor_byte(&cursor);
	const uint8_t index_encoding = cursor_byte(&cursor);

	if (version != 1 || frames_encoding & POINTER_INDIRECT)
		return 0;

	const uint64_t frames = fuw_cfi_read_pointer(&cursor, &header, frames_encoding, origins);

	if (count_encoding & POINTER_INDIRECT || index_encoding != (POINTER_FROM_DATA | POINTER_S32))
		return frames;

	const uint64_t count = fuw_cfi_read_pointer(&cursor, &header, count_encoding, origins);

	if (count && count <= cursor_left(&cursor) / sizeof(struct cfi_index_entry)) {
		cfi->index = cursor.at;
		cfi->index_count = count;
		cfi->index_base = header.address;
	}
	return frames;
}

static bool precedes(struct cfi_index_entry a, struct cfi_index_entry b)
{
	return a.start != b.start ? a.start < b.start : a.fde < b.fde;
}

static void sift_down(struct cfi_index_entry *heap, size_t count, size_t hole, struct cfi_index_entry entry)
{
	for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
		if (child + 1 < count && precedes(heap[child], heap[child + 1]))
			child++;
		if (!precedes(entry, heap[child]))
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = entry;
}

/* qsort() may allocate and recurse. */
static void heap_sort(struct cfi_index_entry *entries, size_t count)
{
	for (size_t i = count / 2; i-- > 0;)
		sift_down(entries, count, i, entries[i]);
	while (count-- > 1) {
		const struct cfi_index_entry last = entries[count];

		entries[count] = entries[0];
		sift_down(entries, count, 0, last);
	}
}

size_t fuw_cfi_build_index(struct cfi *cfi, struct cfi_index_entry *entries, size_t capacity)
{
	struct fde fde = {0};
	size_t count = 0;
	bool in_reach = true;

	for (uint64_t offset = 0; fuw_cfi_next_fde(cfi, &offset, &fde); count++) {
		const uint64_t start = fde.start - cfi->frames.address;

		in_reach &= fits_int32(start) && fits_int32(fde.offset);
		if (count < capacity)
			entries[count] = (struct cfi_index_entry){(int32_t)start, (int32_t)fde.offset};
	}
	if (count && count <= capacity && in_reach) {
		heap_sort(entries, count);
		cfi->index = (const uint8_t *)entries;
		cfi->index_count = count;
		cfi->index_base = cfi->frames.address;
	}
	return count;
}

static struct cfi_index_entry entry_at(const struct cfi *cfi, size_t position)
{
	struct cfi_index_entry entry;

	__builtin_memcpy(&entry, cfi->index + position * sizeof entry, sizeof entry);
	return entry;
}

static uint64_t fde_offset_at(const struct cfi *cfi, size_t position)
{
	return cfi->index_base + (uint64_t)(int64_t)entry_at(cfi, position).fde - cfi->frames.address;
}

/*
 * The last entry that starts at or before the key, or else the first. The loads of one round are independent, so on
 * cold caches their misses overlap: a third as many waits as in a binary search.
 */
static size_t search(const struct cfi *cfi, int64_t key)
{
	size_t first = 0, count = cfi->index_count;

	while (count >= SEARCH_WAYS) {
		const size_t step = count / SEARCH_WAYS;
		size_t passed = 0;

#pragma GCC unroll 8
		for (size_t way = 1; way < SEARCH_WAYS; way++)
			passed += entry_at(cfi, first + way * step).start <= key;
		first += passed * step;
		count = passed == SEARCH_WAYS - 1 ? count - passed * step : step;
	}

	size_t found = first;

	for (size_t i = 1; i < count; i++)
		found += entry_at(cfi, first + i).start <= key;
	return found;
}

static bool covers(const struct fde *fde, uint64_t address)
{
	return address >= fde->start && address < fde->end;
}

enum cfi_status fuw_cfi_find_fde(const struct cfi *cfi, uint64_t address, struct fde *fde)
{
	fde->cie.entry = NULL;
	if (!cfi->index || !cfi->index_count) {
		for (uint64_t offset = 0; fuw_cfi_next_fde(cfi, &offset, fde);)
			if (covers(fde, address))
				return CFI_OK;
		return CFI_NO_FDE;
	}

	size_t position = search(cfi, (int64_t)(address - cfi->index_base));

	/* The FDE of an empty function may be sorted after that of the function at the same address. */
	for (unsigned tries = 0; tries < EMPTY_FDES_MAX; tries++) {
		const uint64_t offset = fde_offset_at(cfi, position);

		__builtin_prefetch((const void *)((uintptr_t)cfi->frames.data + offset + 64));
		if (fuw_cfi_read_fde(cfi, offset, fde) != CFI_OK)
			return CFI_BAD;
		if (covers(fde, address))
			return CFI_OK;
		if (fde->start != fde->end || !position--)
			break;
	}
	return CFI_NO_FDE;
}

static enum cfi_status describe(const struct cfi *cfi, struct fde *fde, struct cfi_function *function)
{
	const struct cie *cie = &fde->cie;

	*function = (struct cfi_function){
		.start = fde->start,
		.end = fde->end,
		.fde_address = cfi->frames.address + fde->offset,
		.personality = cie->personality,
		.personality_is_indirect = cie->personality && cie->personality_encoding & POINTER_INDIRECT,
	};
	if (cie->lsda_encoding != POINTER_OMITTED && cursor_left(&fde->augmentation)) {
		function->lsda = fuw_cfi_read_pointer(&fde->augmentation, &cfi->frames, cie->lsda_encoding,
						      (struct pointer_origins){.function = fde->start});
		function->lsda_is_indirect = function->lsda && cie->lsda_encoding & POINTER_INDIRECT;
	}
	return fde->augmentation.failed ? CFI_BAD : CFI_OK;
}

enum cfi_status fuw_cfi_function_at(const struct cfi *cfi, uint64_t address, struct cfi_function *function)
{
	struct fde fde;
	const enum cfi_status status = fuw_cfi_find_fde(cfi, address, &fde);

	return status == CFI_OK ? describe(cfi, &fde, function) : status;
}

enum cfi_status fuw_cfi_function_in_index(const struct cfi *cfi, size_t position, struct cfi_function *function)
{
	struct fde fde = {0};

	if (!cfi->index || position >= cfi->index_count)
		return CFI_NO_FDE;
	if (fuw_cfi_read_fde(cfi, fde_offset_at(cfi, position), &fde) != CFI_OK)
		return CFI_BAD;
	return describe(cfi, &fde, function);
}
