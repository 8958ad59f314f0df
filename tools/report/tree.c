#include "report/tree.h"

#include <stdlib.h>

struct tree_builder {
	struct tree *tree;
	struct index functions, children;
};

static uint32_t function_for(struct tree_builder *builder, struct tree_function function)
{
	struct tree *tree = builder->tree;
	const enum code_kind kind = tree->labels.recording->modules.at[function.module].kind;
	const uint32_t at = index_intern(&builder->functions, function.label, kind, tree->functions.count);

	if (at == tree->functions.count)
		APPEND(tree->functions, function);
	return at;
}

static uint32_t function_at(struct tree_builder *builder, const struct recorded_frame *frame, uint32_t level)
{
	struct labels *labels = &builder->tree->labels;
	const uint32_t file = frame->line_count ? labels->recording->lines.at[frame->first_line + level].file : 0;

	return function_for(builder,
			    (struct tree_function){label_for_frame(labels, frame, level), frame->module, file});
}

static uint32_t node_for(struct tree_builder *builder, struct tree_node node)
{
	struct tree *tree = builder->tree;
	const uint32_t at = index_intern(&builder->children, node.parent, node.function, tree->nodes.count);

	if (at == tree->nodes.count)
		APPEND(tree->nodes, node);
	return at;
}

/* A name such as _start is in several modules. Its node and its function go to the one with the heaviest stack. */
static void choose_modules(struct tree *tree, const struct recording *recording)
{
	uint64_t *weights = allocate(recording->stacks.count, sizeof *weights);
	uint64_t *of_node = allocate(tree->nodes.count, sizeof *of_node);
	uint64_t *of_function = allocate(tree->functions.count, sizeof *of_function);

	for (size_t i = 0; i < recording->entries.count; i++)
		weights[recording->entries.at[i].stack] +=
			(uint64_t)llabs((int64_t)recording->entries.at[i].values[VALUE_COUNT]);
	for (size_t i = recording->stacks.count; --i;) {
		const uint32_t node = tree->node_of_stack[i], function = tree->nodes.at[node].function;
		const uint32_t module = recording->frames.at[recording->stacks.at[i].frame].module;

		weights[recording->stacks.at[i].caller] += weights[i];
		if (weights[i] > of_node[node]) {
			of_node[node] = weights[i];
			tree->nodes.at[node].module = module;
		}
		if (weights[i] > of_function[function]) {
			of_function[function] = weights[i];
			tree->functions.at[function].module = module;
		}
	}
	free(weights);
	free(of_node);
	free(of_function);
}

void tree_init(struct tree *tree, const struct recording *recording)
{
	/* A frame with no name costs some formatting, and is part of many stacks. */
	uint32_t *innermost = allocate(recording->frames.count, sizeof *innermost);
	struct tree_builder builder = {.tree = tree};

	*tree = (struct tree){.node_of_stack = allocate(recording->stacks.count, sizeof *tree->node_of_stack)};
	labels_init(&tree->labels, recording);
	APPEND(tree->functions, (struct tree_function){0});
	APPEND(tree->nodes, (struct tree_node){0});
	for (size_t i = 0; i < recording->frames.count; i++)
		innermost[i] = function_at(&builder, &recording->frames.at[i], 0);
	for (size_t i = 1; i < recording->stacks.count; i++) {
		const struct recorded_stack *stack = &recording->stacks.at[i];
		const struct recorded_frame *frame = &recording->frames.at[stack->frame];
		uint32_t node = tree->node_of_stack[stack->caller];

		for (uint32_t level = frame_levels(frame); --level;)
			node = node_for(&builder,
					(struct tree_node){node, function_at(&builder, frame, level), frame->module});
		tree->node_of_stack[i] =
			node_for(&builder, (struct tree_node){node, innermost[stack->frame], frame->module});
	}

	const struct tree_function no_stack = {.label = label_for_text(&tree->labels, NO_STACK_LABEL)};

	tree->node_of_stack[0] = node_for(&builder, (struct tree_node){.function = function_for(&builder, no_stack)});
	choose_modules(tree, recording);
	index_free(&builder.functions);
	index_free(&builder.children);
	free(innermost);
}

void tree_free(struct tree *tree)
{
	labels_free(&tree->labels);
	free(tree->functions.at);
	free(tree->nodes.at);
	free(tree->node_of_stack);
}

int64_t *tree_weights(const struct tree *tree, enum recorded_value value, enum side side)
{
	const struct recording *recording = tree->labels.recording;
	int64_t *weights = allocate(tree->nodes.count, sizeof *weights);

	for (size_t i = 0; i < recording->entries.count; i++) {
		const int64_t weight = (int64_t)recording->entries.at[i].values[value];

		if (side == SIDE_DIFFERENCE || (side == SIDE_BASE) == (weight < 0))
			weights[tree->node_of_stack[recording->entries.at[i].stack]] +=
				side == SIDE_BASE ? -weight : weight;
	}
	return weights;
}

struct links {
	uint32_t first_child, next_sibling;
};

/* Only a function's outermost call on a path adds to its total. */
static void add_totals(const struct tree *tree, const struct links *links, const int64_t *totals,
		       struct function_sums *sums)
{
	uint32_t *calls_on_path = allocate(tree->functions.count, sizeof *calls_on_path);

	for (uint32_t node = links[0].first_child; node;) {
		const uint32_t function = tree->nodes.at[node].function;
		uint32_t next = links[node].first_child;

		if (!calls_on_path[function]++)
			sums[function].total += totals[node];
		for (; !next && node; node = tree->nodes.at[node].parent) {
			calls_on_path[tree->nodes.at[node].function]--;
			next = links[node].next_sibling;
		}
		node = next;
	}
	free(calls_on_path);
}

struct function_sums *tree_function_sums(const struct tree *tree, enum recorded_value value, enum side side)
{
	struct function_sums *sums = allocate(tree->functions.count, sizeof *sums);
	struct links *links = allocate(tree->nodes.count, sizeof *links);
	int64_t *weights = tree_weights(tree, value, side);

	for (size_t node = 1; node < tree->nodes.count; node++)
		sums[tree->nodes.at[node].function].self += weights[node];
	for (uint32_t node = (uint32_t)tree->nodes.count; --node;) {
		const uint32_t parent = tree->nodes.at[node].parent;

		weights[parent] += weights[node];
		links[node].next_sibling = links[parent].first_child;
		links[parent].first_child = node;
	}
	add_totals(tree, links, weights, sums);
	free(weights);
	free(links);
	return sums;
}
