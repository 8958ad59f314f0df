#include "preload/heap/trace/blocks.h"

#include "preload/heap/own_memory.h"

struct branch blocks_root;

struct leaf *blocks_add_leaf(uint64_t address)
{
	if (without_tag(address) >> ADDRESS_BITS || address % 8)
		return NULL;

	struct branch *const branch =
		own_map_once(&blocks_root.links[without_tag(address) >> (LEAF_BITS + BRANCH_BITS)], sizeof *branch);

	return branch ? own_map_once(&branch->links[(address >> LEAF_BITS) % BRANCH_LINKS], sizeof(struct leaf)) : NULL;
}

static void visit_leaf(const struct leaf *leaf, uint64_t base, block_visitor *visit, void *arg)
{
	for (size_t run = 0; run < PLANE_SLOTS / RUN_SLOTS; run++) {
		const bool used[2] = {leaf->run_is_used[0][run], leaf->run_is_used[1][run]};

		if (!used[0] && !used[1])
			continue;
		for (size_t slot = run * RUN_SLOTS; slot < (run + 1) * RUN_SLOTS; slot++)
			for (size_t plane = 0; plane < 2; plane++)
				if (used[plane] && leaf->slots[plane][slot].bits)
					visit(arg, base + slot * 16 + plane * 8, leaf->slots[plane][slot]);
	}
}

void blocks_visit(block_visitor *visit, void *arg)
{
	for (uint64_t high = 0; high < BRANCH_LINKS; high++) {
		const struct branch *const branch = blocks_root.links[high];

		for (uint64_t low = 0; branch && low < BRANCH_LINKS; low++)
			if (branch->links[low])
				visit_leaf(branch->links[low], (high << BRANCH_BITS | low) << LEAF_BITS, visit, arg);
	}
}
