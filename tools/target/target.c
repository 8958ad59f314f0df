#include "target/target.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

void target_add_mapping(struct target *target, struct mapping mapping, const char *path)
{
	static const char deleted[] = " (deleted)";
	const size_t length = path ? strlen(path) : 0, mark = sizeof deleted - 1;

	if (mapping.start >= mapping.end ||
	    (target->mapping_count && mapping.start < target->mappings[target->mapping_count - 1].end))
		return;
	mapping.path = path ? format_string("%s", path) : NULL;
	if (length > mark && strcmp(path + length - mark, deleted) == 0)
		mapping.path[length - mark] = '\0';
	target->mappings =
		reserve(target->mappings, &target->mapping_capacity, target->mapping_count + 1, sizeof mapping);
	target->mappings[target->mapping_count++] = mapping;
}

void target_clear_mappings(struct target *target)
{
	for (size_t i = 0; i < target->mapping_count; i++)
		free(target->mappings[i].path);
	free(target->mappings);
	target->mappings = NULL;
	target->mapping_count = target->mapping_capacity = 0;
}

size_t target_mappings_up_to(const struct target *target, uint64_t address)
{
	size_t low = 0, high = target->mapping_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (target->mappings[middle].start > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct mapping *target_mapping_at(const struct target *target, uint64_t address)
{
	const size_t count = target_mappings_up_to(target, address);

	return count && address < target->mappings[count - 1].end ? &target->mappings[count - 1] : NULL;
}

bool map_same_file(const struct mapping *one, const struct mapping *other)
{
	return one->path && other->path && one->inode == other->inode && strcmp(one->path, other->path) == 0;
}
