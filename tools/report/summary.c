#include "report/summary.h"

#include "common/text.h"

#include <inttypes.h>

struct figure figure_number(uint64_t number)
{
	struct figure figure = {0};
	char digits[24], *next = figure.text;
	const int count = snprintf(digits, sizeof digits, "%" PRIu64, number);

	for (int i = 0; i < count; i++) {
		if (i && (count - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	return figure;
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

struct figure figure_blocks(const uint64_t *values, enum value blocks)
{
	struct figure figure;

	snprintf(figure.text, sizeof figure.text, "%.26s byte%s in %.26s block%s",
		 figure_number(values[blocks + 1]).text, plural(values[blocks + 1]), figure_number(values[blocks]).text,
		 plural(values[blocks]));
	return figure;
}

struct figure figure_share(uint64_t part, uint64_t whole)
{
	const double share = whole ? 100.0 * (double)part / (double)whole : 0;
	struct figure figure;

	snprintf(figure.text, sizeof figure.text, "%.1f%%", part < whole && share > 99.9 ? 99.9 : share);
	return figure;
}

const char *stop_phrase(uint32_t stop)
{
	static const char *const phrases[STOP_KINDS] = {
		[FUW_STOP_COMPLETE] = "the first frame",
		[FUW_STOP_FULL] = "the depth limit",
		[FUW_STOP_NO_RULE] = "code that has no unwind data",
		[FUW_STOP_UNKNOWN_CODE] = "code outside every module",
		[FUW_STOP_UNREADABLE] = "unreadable memory",
		[FUW_STOP_BAD_STACK] = "a damaged stack",
		[FUW_STOP_BAD_RULE] = "unwind data that could not be followed",
	};

	return phrases[stop];
}

static void print_heap(FILE *stream, const char *prefix, const uint64_t *values)
{
	static const struct {
		enum value blocks;
		const char *label;
	} lines[] = {
		{VALUE_LEAKED_BLOCKS, "leaked"},
		{VALUE_POSSIBLE_BLOCKS, "possibly leaked"},
		{VALUE_UNSCANNED_BLOCKS, "not freed, and not searched for pointers"},
		{VALUE_REACHABLE_BLOCKS, "still reachable"},
		{VALUE_SUPPRESSED_BLOCKS, "suppressed"},
		{VALUE_PEAK_BLOCKS, "peak"},
		{VALUE_COUNT, "allocated"},
	};

	for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
		const enum value blocks = lines[i].blocks;

		/* "leaked: 0" would mislead where nothing was searched. */
		if (!values[blocks] && blocks != VALUE_COUNT &&
		    (blocks != VALUE_LEAKED_BLOCKS ||
		     (values[VALUE_UNSCANNED_BLOCKS] && !values[VALUE_REACHABLE_BLOCKS])))
			continue;
		fprintf(stream, "%s%s: %s", prefix, lines[i].label, figure_blocks(values, blocks).text);
		if (blocks == VALUE_LEAKED_BLOCKS && values[VALUE_INDIRECT_BLOCKS])
			fprintf(stream, ", of which %s through other leaked blocks",
				figure_blocks(values, VALUE_INDIRECT_BLOCKS).text);
		fputc('\n', stream);
	}
}

static void print_profile(FILE *stream, const char *prefix, const struct recording *recording, uint64_t samples)
{
	const double period = (double)recording->period_ns;

	fprintf(stream, "%s%s sample%s of %s time at %s Hz, which stand for %.3f s\n", prefix,
		figure_number(samples).text, plural(samples), recording->kind == RECORDING_CPU ? "CPU" : "wall-clock",
		figure_number((uint64_t)(1e9 / period + 0.5)).text, (double)samples * period / 1e9);
	fprintf(stream, "%s%.3f s elapsed", prefix, (double)recording->elapsed_ns / 1e9);
	if (recording->user_ns || recording->kernel_ns)
		fprintf(stream, "; CPU time: %.3f s in user mode, %.3f s in the kernel%s",
			(double)recording->user_ns / 1e9, (double)recording->kernel_ns / 1e9,
			recording->kind == RECORDING_CPU ? " (not sampled)" : "");
	fputc('\n', stream);
}

static void print_stops(FILE *stream, const char *prefix, const struct totals *totals)
{
	const uint64_t all = totals->values[VALUE_COUNT], complete = totals->stops[FUW_STOP_COMPLETE];

	if (!all)
		return;
	fprintf(stream, "%s%s of %s stacks complete (%s)", prefix, figure_number(complete).text,
		figure_number(all).text, figure_share(complete, all).text);
	for (uint32_t stop = FUW_STOP_COMPLETE + 1; stop < STOP_KINDS; stop++)
		if (totals->stops[stop])
			fprintf(stream, "; %s stopped at %s", figure_number(totals->stops[stop]).text,
				stop_phrase(stop));
	fputc('\n', stream);
}

void print_summary(FILE *stream, const char *prefix, const struct recording *recording, size_t max_notes)
{
	const struct totals totals = recording_totals(recording);

	if (recording->kind == RECORDING_HEAP)
		print_heap(stream, prefix, totals.values);
	else
		print_profile(stream, prefix, recording, totals.values[VALUE_COUNT]);
	print_stops(stream, prefix, &totals);
	for (size_t i = 0; i < recording->notes.count && i < max_notes; i++) {
		fprintf(stream, "%snote: ", prefix);
		print_text(stream, recording->strings.at[recording->notes.at[i]]);
		fputc('\n', stream);
	}
	if (recording->notes.count > max_notes)
		fprintf(stream, "%sthe report has %zu more note%s\n", prefix, recording->notes.count - max_notes,
			plural(recording->notes.count - max_notes));
}

void print_ending(const struct recording *recording, const char *path)
{
	enum { MAX_NOTES = 5 };

	print_summary(stderr, "fastunwind: ", recording, MAX_NOTES);
	if (!path)
		return;
	fputs("fastunwind: next: fastunwind report ", stderr);
	fputs(*path == '-' ? "./" : "", stderr);
	print_shell_word(stderr, path);
	fputc('\n', stderr);
}
