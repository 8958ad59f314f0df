/* One line for each stack: its functions from the outermost on, between semicolons, then a space and its weight. */
#include "report/report.h"

#include "report/summary.h"
#include "report/tree.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void print_label(FILE *stream, const char *text)
{
	for (const char *semicolon; (semicolon = strchr(text, ';')); text = semicolon + 1)
		fprintf(stream, "%.*s\\x3b", (int)(semicolon - text), text);
	fputs(text, stream);
}

void report_folded(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	const struct recording newer = without_base(recording, options->comparison);
	const struct sentence caveat = caveat_of(&newer);
	RECORDED(uint32_t) path = {0};
	struct tree tree;

	/* The format has no comments, but a stack that weighs nothing changes no sum. Version 1 gives what it gave. */
	if (*caveat.text && recording->version != 1)
		fprintf(stream, "[%s] 0\n", caveat.text);
	tree_init(&tree, recording);

	int64_t *weights = tree_weights(&tree, options->value, SIDE_DIFFERENCE);

	for (uint32_t leaf = 1; leaf < tree.nodes.count && !ferror(stream); leaf++) {
		if (!weights[leaf])
			continue;
		for (uint32_t node = leaf; node; node = tree.nodes.at[node].parent)
			APPEND(path, tree.nodes.at[node].function);
		while (path.count) {
			print_label(stream, tree_function_name(&tree, path.at[--path.count]));
			fputc(path.count ? ';' : ' ', stream);
		}
		fprintf(stream, "%" PRId64 "\n", weights[leaf]);
	}
	free(path.at);
	free(weights);
	tree_free(&tree);
}
