/* The call tree by function names: stacks that differ only in their addresses become one. */
#ifndef FUW_REPORT_TREE_H
#define FUW_REPORT_TREE_H

#include "report/labels.h"

struct tree_node {
	uint32_t parent; /* a lower position */
	uint32_t label;
};

struct tree {
	struct labels labels;
	RECORDED(struct tree_node) nodes; /* 0 is the root, which has no label */
	uint32_t *node_of_stack;
};

void tree_init(struct tree *tree, const struct recording *recording);
void tree_free(struct tree *tree);

/* For each node, the sum of one value over the stacks that end there. To be freed. */
uint64_t *tree_weights(const struct tree *tree, enum value value);

#endif
