#include "target/mappings.h"

#include "common/memory.h"

#include <string.h>

size_t mappings_after(const struct mapping_list *list, uint64_t address)
{
	size_t low = 0, high = list->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (list->at[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

struct mapping *mappings_find(const struct mapping_list *list, uint64_t address)
{
	const size_t at = mappings_after(list, address);

	return at < list->count && list->at[at].start <= address ? &list->at[at] : NULL;
}

void mappings_replace(struct mapping_list *list, uint64_t start, uint64_t end, const struct mapping *mapping)
{
	const size_t first = mappings_after(list, start);
	struct mapping pieces[3];
	size_t kept = first, count = 0;

	while (kept < list->count && list->at[kept].start < end)
		kept++;
	if (kept > first && list->at[first].start < start) {
		pieces[count] = list->at[first];
		pieces[count++].end = start;
	}
	if (mapping)
		pieces[count++] = *mapping;
	if (kept > first && list->at[kept - 1].end > end) {
		pieces[count] = list->at[kept - 1];
		pieces[count].offset += end - pieces[count].start;
		pieces[count++].start = end;
	}
	list->at = reserve(list->at, &list->capacity, list->count + count, sizeof *list->at);
	if (first + count != kept)
		memmove(list->at + first + count, list->at + kept, (list->count - kept) * sizeof *list->at);
	memcpy(list->at + first, pieces, count * sizeof *pieces);
	list->count = list->count - (kept - first) + count;
}
