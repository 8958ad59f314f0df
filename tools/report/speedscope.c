/* speedscope's own format: one sampled profile for each thread, in the order of time. */
#include "report/report.h"

#include "common/text.h"
#include "report/entries.h"
#include "report/summary.h"
#include "report/tree.h"

#include <inttypes.h>
#include <stdlib.h>

struct stretch {
	uint32_t node;
	uint64_t weight;
};

struct speedscope {
	FILE *stream;
	const struct recording *recording;
	enum recorded_value value;
	struct tree tree;
	RECORDED(struct stretch) stretches; /* of the profile being gathered */
	RECORDED(uint32_t) path;
	size_t profiles;
};

static void add_stretch(struct speedscope *writer, uint32_t node, uint64_t count)
{
	const uint64_t weight = count * (writer->recording->period_ns ? writer->recording->period_ns : 1);
	const size_t length = writer->stretches.count;

	if (length && writer->stretches.at[length - 1].node == node)
		writer->stretches.at[length - 1].weight += weight;
	else if (weight)
		APPEND(writer->stretches, (struct stretch){node, weight});
}

/* The list of frames leaves out the root's function. */
static void print_path(struct speedscope *writer, uint32_t leaf)
{
	for (uint32_t node = leaf; node; node = writer->tree.nodes.at[node].parent)
		APPEND(writer->path, writer->tree.nodes.at[node].function - 1);
	while (writer->path.count--)
		fprintf(writer->stream, writer->path.count ? "%u," : "%u]", writer->path.at[writer->path.count]);
	writer->path.count = 0;
}

static void print_profile(struct speedscope *writer, const char *name)
{
	const char *unit = writer->recording->period_ns ? "nanoseconds" : writer->value % 2 ? "bytes" : "none";
	FILE *stream = writer->stream;
	uint64_t total = 0;

	fputs(writer->profiles++ ? ",\n" : "\n", stream);
	fprintf(stream, "{\"type\":\"sampled\",\"unit\":\"%s\",\"name\":", unit);
	print_json_string(stream, name);
	fputs(",\"samples\":[", stream);
	for (size_t i = 0; i < writer->stretches.count && !ferror(stream); i++) {
		fputs(i ? ",[" : "[", stream);
		print_path(writer, writer->stretches.at[i].node);
	}
	fputs("],\"weights\":[", stream);
	for (size_t i = 0; i < writer->stretches.count; i++) {
		fprintf(stream, i ? ",%" PRIu64 : "%" PRIu64, writer->stretches.at[i].weight);
		total += writer->stretches.at[i].weight;
	}
	fprintf(stream, "],\"startValue\":0,\"endValue\":%" PRIu64 "}", total);
	writer->stretches.count = 0;
}

/* speedscope shows the name of the profile, and not that of the file, so the caveat goes there too. */
static void print_named(struct speedscope *writer, const struct sentence *caveat, const char *name)
{
	char *whole = format_string("%s%s%s", caveat->text, *caveat->text ? ": " : "", name);

	print_profile(writer, whole);
	free(whole);
}

static void print_tracks(struct speedscope *writer, const struct sentence *caveat)
{
	const struct recording *recording = writer->recording;
	const uint32_t *node_of_stack = writer->tree.node_of_stack;
	uint64_t *timed = allocate(recording->entries.count, sizeof *timed);
	struct tracks tracks;

	tracks_init(&tracks, recording, writer->value);
	for (size_t at = 0; at < tracks.list.count && tracks.list.at[at].weight; at++) {
		const struct track *track = &tracks.list.at[at];
		char *name = track_name(recording, track);

		for (size_t i = 0; i < track->sample_count; i++) {
			const struct recorded_sample *sample = &tracks.samples[track->first_sample + i];

			add_stretch(writer, node_of_stack[recording->entries.at[sample->entry].stack], sample->weight);
			timed[sample->entry] += sample->weight;
		}
		for (size_t i = 0; i < track->entry_count; i++) {
			const uint32_t position = tracks.entries[track->first_entry + i];
			const struct recorded_entry *entry = &recording->entries.at[position];

			add_stretch(writer, node_of_stack[entry->stack],
				    entry->values[writer->value] - timed[position]);
		}
		print_named(writer, at ? &(struct sentence){0} : caveat, name);
		free(name);
	}
	/* speedscope refuses a file that has no profile. */
	if (!writer->profiles)
		print_named(writer, caveat, "nothing");
	tracks_free(&tracks);
	free(timed);
}

/* speedscope refuses negative weights. */
static void print_changes(struct speedscope *writer, const struct sentence *caveat)
{
	int64_t *weights = tree_weights(&writer->tree, writer->value, SIDE_DIFFERENCE);

	for (int64_t sign = 1; sign >= -1; sign -= 2) {
		for (uint32_t node = 1; node < writer->tree.nodes.count; node++)
			if (sign * weights[node] > 0)
				add_stretch(writer, node, (uint64_t)(sign * weights[node]));
		print_named(writer, caveat, sign > 0 ? "grew" : "shrank");
	}
	free(weights);
}

static void print_frames(struct speedscope *writer)
{
	struct tree *tree = &writer->tree;

	for (uint32_t function = 1; function < tree->functions.count; function++) {
		const uint32_t file = tree->functions.at[function].file;
		const uint32_t module = tree->functions.at[function].module;
		const uint32_t place =
			label_for_string(&tree->labels, file ? file : writer->recording->modules.at[module].path);

		fputs(function > 1 ? ",\n{\"name\":" : "\n{\"name\":", writer->stream);
		print_json_string(writer->stream, tree_function_name(tree, function));
		if (place) {
			fputs(",\"file\":", writer->stream);
			print_json_string(writer->stream, label_text(&tree->labels, place));
		}
		fputc('}', writer->stream);
	}
}

void report_speedscope(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	const struct recording newer = without_base(recording, options->comparison);
	const struct sentence caveat = caveat_of(&newer);
	struct speedscope writer = {.stream = stream, .recording = recording, .value = options->value};
	char *name = format_string("%s%s%s, %s", caveat.text, *caveat.text ? ": " : "",
				   recording->strings.at[recording->command],
				   recording_value_name(recording, options->value));

	tree_init(&writer.tree, recording);
	fputs("{\"name\":", stream);
	print_json_string(stream, name);
	fputs(",\n\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\"exporter\":\"fastunwind\","
	      "\"activeProfileIndex\":0,\n\"shared\":{\"frames\":[",
	      stream);
	print_frames(&writer);
	fputs("]},\n\"profiles\":[", stream);
	(options->comparison ? print_changes : print_tracks)(&writer, &caveat);
	fputs("]}\n", stream);
	free(name);
	free(writer.stretches.at);
	free(writer.path.at);
	tree_free(&writer.tree);
}
