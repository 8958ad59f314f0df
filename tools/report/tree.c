#include "report/tree.h"

#include <stdlib.h>

static uint32_t child_of(struct tree *tree, struct index *children, uint32_t parent, uint32_t label)
{
	const uint32_t node = index_intern(children, parent, label, tree->nodes.count);

	if (node == tree->nodes.count)
		APPEND(tree->nodes, (struct tree_node){parent, label});
	return node;
}

void tree_init(struct tree *tree, const struct recording *recording)
{
	/* A frame with no name costs some formatting, and is part of many stacks. */
	uint32_t *innermost = allocate(recording->frames.count, sizeof *innermost);
	struct index children = {0};

	*tree = (struct tree){.node_of_stack = allocate(recording->stacks.count, sizeof *tree->node_of_stack)};
	labels_init(&tree->labels, recording);
	APPEND(tree->nodes, (struct tree_node){0});
	for (size_t i = 0; i < recording->frames.count; i++)
		innermost[i] = label_for_frame(&tree->labels, &recording->frames.at[i], 0);
	for (size_t i = 1; i < recording->stacks.count; i++) {
		const struct recorded_stack *stack = &recording->stacks.at[i];
		const struct recorded_frame *frame = &recording->frames.at[stack->frame];
		uint32_t node = tree->node_of_stack[stack->caller];

		for (uint32_t level = frame_levels(frame); --level;)
			node = child_of(tree, &children, node, label_for_frame(&tree->labels, frame, level));
		tree->node_of_stack[i] = child_of(tree, &children, node, innermost[stack->frame]);
	}
	tree->node_of_stack[0] = child_of(tree, &children, 0, label_for_text(&tree->labels, NO_STACK_LABEL));
	index_free(&children);
	free(innermost);
}

void tree_free(struct tree *tree)
{
	labels_free(&tree->labels);
	free(tree->nodes.at);
	free(tree->node_of_stack);
}

uint64_t *tree_weights(const struct tree *tree, enum value value)
{
	const struct recording *recording = tree->labels.recording;
	uint64_t *weights = allocate(tree->nodes.count, sizeof *weights);

	for (size_t i = 0; i < recording->entries.count; i++)
		weights[tree->node_of_stack[recording->entries.at[i].stack]] += recording->entries.at[i].values[value];
	return weights;
}
