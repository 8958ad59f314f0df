/* The page: page/page.html, the data as JSON, then the scripts. page/model.js gives the type of the data. */
#include "report/report.h"

#include "common/text.h"
#include "report/entries.h"
#include "report/summary.h"
#include "report/tree.h"
#include "symbols/shorten.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The build makes these from the files in page/. */
extern const unsigned char page_html[], page_js[];

static void print_harmless(FILE *stream, const char *before, struct labels *labels, const char *text)
{
	fputs(before, stream);
	print_json_string(stream, label_text(labels, label_for_text(labels, text)));
}

static void print_texts(FILE *stream, struct labels *labels, const struct report_options *options)
{
	const struct recording *recording = labels->recording;
	const struct recording newer = without_base(recording, options->comparison);
	struct text_buffer buffer;

	text_buffer_open(&buffer);
	if (options->comparison)
		print_difference(buffer.stream, recording, options->comparison, options->value);
	print_summary(buffer.stream, "", &newer, SIZE_MAX);

	char *summary = text_buffer_close(&buffer);

	print_harmless(stream, "\"command\":", labels, recording->strings.at[recording->command]);
	print_harmless(stream, ",\n\"caveat\":", labels, caveat_of(&newer).text);
	fputs(",\n\"summary\":", stream);
	print_json_string(stream, summary);
	fprintf(stream, ",\n\"periodUs\":%" PRIu64 ".%03" PRIu64 ",\"estimated\":%s,\"compared\":%s",
		recording->period_ns / 1000, recording->period_ns % 1000, recording->sample_bytes ? "true" : "false",
		options->comparison ? "true" : "false");
	free(summary);
}

static void print_tree(FILE *stream, struct tree *tree)
{
	const struct recording *recording = tree->labels.recording;

	for (size_t i = 0; i < recording->modules.count; i++) {
		const struct recorded_module *module = &recording->modules.at[i];

		print_harmless(stream, i ? ",{\"name\":" : ",\n\"modules\":[{\"name\":", &tree->labels,
			       basename(recording->strings.at[module->path]));
		fprintf(stream, ",\"kind\":\"%s\"}", code_kind_name(module->kind));
	}
	for (uint32_t i = 0; i < tree->functions.count; i++) {
		fputs(i ? "," : "],\n\"functions\":[", stream);
		print_json_string(stream, tree_function_name(tree, i));
	}
	for (size_t i = 0; i < tree->functions.count; i++)
		fprintf(stream, i ? ",%u" : "],\n\"functionModules\":[%u", tree->functions.at[i].module);
	for (size_t i = 0; i < tree->nodes.count; i++)
		fprintf(stream, i ? ",%u,%u,%u" : "],\n\"nodes\":[%u,%u,%u", (uint32_t)i - tree->nodes.at[i].parent,
			tree->nodes.at[i].function, tree->nodes.at[i].module);
	fputc(']', stream);
}

static void print_short_names(FILE *stream, const struct tree *tree, const struct report_options *options)
{
	const char *comma = "";

	fputs(",\n\"shortNames\":{", stream);
	for (uint32_t i = 0; i < tree->functions.count && !options->full_names; i++) {
		char *name = format_string("%s", tree_function_name(tree, i));

		fuw_shorten_name(name);
		if (strcmp(name, tree_function_name(tree, i)) != 0) {
			fprintf(stream, "%s\"%u\":", comma, i);
			print_json_string(stream, name);
			comma = ",";
		}
		free(name);
	}
	fputc('}', stream);
}

static void print_weights(FILE *stream, const struct tree *tree, enum recorded_value value, enum side side)
{
	int64_t *weights = tree_weights(tree, value, side);
	const char *comma = "";

	fprintf(stream, ",\"%s\":[", side == SIDE_BASE ? "before" : "after");
	for (size_t node = 0; node < tree->nodes.count; node++)
		if (weights[node]) {
			fprintf(stream, "%s%zu,%" PRId64, comma, node, weights[node]);
			comma = ",";
		}
	fputc(']', stream);
	free(weights);
}

static void print_value(FILE *stream, const char *before, const struct tree *tree, enum recorded_value value)
{
	fprintf(stream, "%s{\"name\":\"%s\"", before, recording_value_name(tree->labels.recording, value));
	print_weights(stream, tree, value, SIDE_NEW);
	print_weights(stream, tree, value, SIDE_BASE);
	fputc('}', stream);
}

static void print_values(FILE *stream, const struct tree *tree, const struct report_options *options)
{
	const struct recording newer = without_base(tree->labels.recording, options->comparison);
	const struct totals totals = recording_totals(&newer), changes = recording_totals(tree->labels.recording);

	print_value(stream, ",\n\"values\":[", tree, options->value);
	for (enum recorded_value value = 0; value < recording_value_count(&newer); value++)
		if (value != options->value && (totals.values[value] || changes.values[value]))
			print_value(stream, ",\n", tree, value);
	fputc(']', stream);
}

static void print_samples(FILE *stream, const struct tree *tree, const struct recorded_sample *samples, size_t count)
{
	uint64_t last_us = 0;

	for (size_t i = 0; i < count; i++) {
		const struct recorded_entry *entry = &tree->labels.recording->entries.at[samples[i].entry];

		fprintf(stream, "%s%" PRIu64 ",%u,%s%u", i ? "," : "", samples[i].time_ns / 1000 - last_us,
			tree->node_of_stack[entry->stack], entry->flags & ENTRY_WAITING ? "-" : "", samples[i].weight);
		last_us = samples[i].time_ns / 1000;
	}
}

/* A base has times of its own, so a difference has no tracks. */
static void print_tracks(FILE *stream, struct tree *tree, const struct report_options *options)
{
	const struct recording *recording = tree->labels.recording;
	const char *before = "{\"name\":";
	struct tracks tracks;

	fputs(",\n\"tracks\":[", stream);
	tracks_init(&tracks, recording, VALUE_COUNT);
	for (size_t i = 0; i < tracks.list.count && !options->comparison; i++) {
		const struct track *track = &tracks.list.at[i];

		if (!track->sample_count)
			continue;

		char *name = track_name(recording, track);

		print_harmless(stream, before, &tree->labels, name);
		fprintf(stream, ",\"pid\":%u,\"samples\":[", recording->processes.at[track->process].pid);
		print_samples(stream, tree, tracks.samples + track->first_sample, track->sample_count);
		fputs("]}", stream);
		before = ",\n{\"name\":";
		free(name);
	}
	fputc(']', stream);
	tracks_free(&tracks);
}

static void print_moments(FILE *stream, const struct tree *tree)
{
	const struct recording *recording = tree->labels.recording;

	fputs(",\n\"moments\":[", stream);
	for (size_t i = 0; i < recording->moments.count; i++) {
		const struct recorded_moment *moment = &recording->moments.at[i];

		fprintf(stream, "%s{\"us\":%" PRIu64 ",\"live\":%" PRIu64 ",\"resident\":%" PRIu64 ",\"holdings\":[",
			i ? ",\n" : "", moment->time_ns / 1000, moment->live_bytes, moment->resident_bytes);
		for (uint32_t at = 0; at < moment->holding_count; at++) {
			const struct recorded_holding *holding = &recording->holdings.at[moment->first_holding + at];

			fprintf(stream, "%s%u,%" PRIu64, at ? "," : "", tree->node_of_stack[holding->stack],
				holding->bytes);
		}
		fputs("]}", stream);
	}
	fputc(']', stream);
}

void report_html(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	struct tree tree;

	tree_init(&tree, recording);
	fprintf(stream, "%s<script id=\"data\" type=\"application/json\">{", (const char *)page_html);
	print_texts(stream, &tree.labels, options);
	print_tree(stream, &tree);
	print_short_names(stream, &tree, options);
	print_values(stream, &tree, options);
	print_tracks(stream, &tree, options);
	print_moments(stream, &tree);
	fprintf(stream, "}</script>\n<script>\n%s</script>\n", (const char *)page_js);
	tree_free(&tree);
}
