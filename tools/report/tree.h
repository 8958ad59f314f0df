/* The call tree by function names: stacks that differ only in their addresses become one. */
#ifndef FUW_REPORT_TREE_H
#define FUW_REPORT_TREE_H

#include "report/labels.h"

/* One name in one kind of code: the kernel's memcpy is not libc's. */
struct tree_function {
	uint32_t label;
	uint32_t module;
	uint32_t file; /* a string of the recording: where it was first seen */
};

struct tree_node {
	uint32_t parent; /* a lower position */
	uint32_t function;
	uint32_t module;
};

struct tree {
	struct labels labels;
	RECORDED(struct tree_function) functions;
	RECORDED(struct tree_node) nodes; /* 0 is the root, whose function has no label */
	uint32_t *node_of_stack;
};

void tree_init(struct tree *tree, const struct recording *recording);
void tree_free(struct tree *tree);

static inline const char *tree_function_name(const struct tree *tree, uint32_t function)
{
	return label_text(&tree->labels, tree->functions.at[function].label);
}

/* Which entries count. Without a base, the difference is the recording itself. */
enum side { SIDE_DIFFERENCE, SIDE_NEW, SIDE_BASE };

/* For each node, the sum of one value over the stacks that end there. To be freed. */
int64_t *tree_weights(const struct tree *tree, enum recorded_value value, enum side side);

struct function_sums {
	int64_t self, total; /* a recursive function's total counts each stack once */
};

/* For each function. To be freed. */
struct function_sums *tree_function_sums(const struct tree *tree, enum recorded_value value, enum side side);

#endif
