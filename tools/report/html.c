/* The flame graph: flame.html, the call tree as JSON, then flame.js. */
#include "report/report.h"

#include "common/text.h"
#include "report/summary.h"
#include "report/tree.h"

#include <inttypes.h>
#include <stdlib.h>

/* The build makes these from the two files. */
extern const unsigned char flame_html[], flame_js[];

static void print_texts(FILE *stream, struct labels *labels)
{
	const struct recording *recording = labels->recording;
	struct text_buffer buffer;

	print_summary(text_buffer_open(&buffer), "", recording, SIZE_MAX);

	char *summary = text_buffer_close(&buffer);

	fputs("\"command\":", stream);
	print_json_string(stream, label_text(labels, label_for_string(labels, recording->command)));
	fputs(",\n\"summary\":", stream);
	print_json_string(stream, summary);
	for (uint32_t i = 0; i < labels->pool.strings.count; i++) {
		fputs(i ? "," : ",\n\"labels\":[", stream);
		print_json_string(stream, label_text(labels, i));
	}
	fputc(']', stream);
	free(summary);
}

/* Pairs of a node and its weight. */
static void print_weights(FILE *stream, const struct tree *tree, enum value value)
{
	uint64_t *weights = tree_weights(tree, value);
	const char *comma = "";

	fprintf(stream, "\"%s\":[", recording_value_name(tree->labels.recording, value));
	for (size_t node = 0; node < tree->nodes.count; node++)
		if (weights[node]) {
			fprintf(stream, "%s%zu,%" PRIu64, comma, node, weights[node]);
			comma = ",";
		}
	fputc(']', stream);
	free(weights);
}

void report_html(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	const struct totals totals = recording_totals(recording);
	struct tree tree;

	tree_init(&tree, recording);
	fprintf(stream, "%s<script id=\"data\" type=\"application/json\">{", (const char *)flame_html);
	print_texts(stream, &tree.labels);
	for (size_t node = 0; node < tree.nodes.count; node++)
		fprintf(stream, node ? ",%u,%u" : ",\n\"nodes\":[%u,%u", tree.nodes.at[node].parent,
			tree.nodes.at[node].label);
	fputs("],\n\"weights\":{", stream);
	print_weights(stream, &tree, options->value);
	for (enum value value = 0; value < recording_value_count(recording); value++)
		if (value != options->value && totals.values[value]) {
			fputs(",\n", stream);
			print_weights(stream, &tree, value);
		}
	fprintf(stream, "}}</script>\n<script>\n%s</script>\n", (const char *)flame_js);
	tree_free(&tree);
}
