#include "preload/heap/store/regions.h"

#include "preload/heap/store/own_memory.h"

/* A region lies above all of a lower rank. Ranks that look random keep the tree shallow. */
static uint64_t rank_of(const struct region *region)
{
	const uint64_t mixed = (uintptr_t)region * UINT64_C(0x9e3779b97f4a7c15);

	return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static struct region **link_towards(struct region *from, uint64_t address)
{
	return address < from->range.start ? &from->lower : &from->higher;
}

struct region *regions_first_in(const struct regions *regions, struct address_range range)
{
	struct region *first = NULL;

	for (struct region *at = regions->root; at; at = at == first ? at->lower : at->higher)
		if (at->range.end > range.start)
			first = at;
	return first && first->range.start < range.end && range.start < range.end ? first : NULL;
}

bool regions_add(struct regions *regions, struct address_range range, uint32_t site)
{
	struct region *const region = regions->spare ? regions->spare : own_allocate(sizeof *region);
	struct region **link = &regions->root;

	if (!region)
		return false;
	regions->spare = region->lower;
	*region = (struct region){.range = range, .site = site};
	while (*link && rank_of(*link) > rank_of(region))
		link = link_towards(*link, range.start);

	struct region **lower = &region->lower, **higher = &region->higher;

	for (struct region *rest = *link; rest; rest = *link_towards(rest, range.start)) {
		if (rest->range.start < range.start) {
			*lower = rest;
			lower = &rest->higher;
		} else {
			*higher = rest;
			higher = &rest->lower;
		}
	}
	*lower = *higher = NULL;
	*link = region;
	return true;
}

void regions_remove(struct regions *regions, struct region *region)
{
	struct region **link = &regions->root, *lower = region->lower, *higher = region->higher;

	while (*link != region)
		link = link_towards(*link, region->range.start);
	while (lower && higher) {
		if (rank_of(lower) > rank_of(higher)) {
			*link = lower;
			link = &lower->higher;
			lower = *link;
		} else {
			*link = higher;
			link = &higher->lower;
			higher = *link;
		}
	}
	*link = lower ? lower : higher;
	region->lower = regions->spare;
	regions->spare = region;
}
