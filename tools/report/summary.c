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

struct figure figure_change(int64_t change)
{
	struct figure figure;

	snprintf(figure.text, sizeof figure.text, "%s%.26s",
		 change > 0   ? "+"
		 : change < 0 ? "-"
			      : "",
		 figure_number(change < 0 ? -(uint64_t)change : (uint64_t)change).text);
	return figure;
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

struct figure figure_blocks(const uint64_t *values, enum recorded_value blocks)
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

const char *about(const struct recording *recording)
{
	return recording->sample_bytes ? "about " : "";
}

static struct sentence missing_time(const struct recording *recording)
{
	static const char *const causes[MISSING_KINDS] = {
		[MISSING_KERNEL] = "in the kernel, which could not be sampled",
		[MISSING_LOST] = "in samples that were lost",
		[MISSING_OTHER] = "for reasons that the notes give",
	};
	const uint64_t samples = recording_totals(recording).values[VALUE_COUNT] + recording->unselected;
	const char *clock = recording->kind == RECORDING_CPU ? "CPU" : "wall-clock";
	struct sentence sentence = {0};
	double missing = 0;

	for (size_t i = 0; i < MISSING_KINDS; i++)
		missing += (double)recording->missing_ns[i];

	const double percent = (missing + (double)samples * (double)recording->period_ns) / 100;
	char *at = sentence.text, *const end = at + sizeof sentence.text;

	if (missing > 0 && missing >= percent) {
		const char *joint = ":";

		at += snprintf(at, (size_t)(end - at), "%.1f%% of the %s time is missing", missing / percent, clock);
		for (size_t i = 0; i < MISSING_KINDS; i++) {
			const double share = (double)recording->missing_ns[i] / percent;

			if (share < 0.05)
				continue;
			if (missing / percent - share < 0.05)
				at += snprintf(at, (size_t)(end - at), ", all %s", causes[i]);
			else
				at += snprintf(at, (size_t)(end - at), "%s %.1f%% %s", joint, share, causes[i]);
			joint = ", and";
		}
	}
	if (recording->omits_kernel && !recording->missing_ns[MISSING_KERNEL])
		snprintf(at, (size_t)(end - at), "%stime in the kernel is missing, and its share is unknown",
			 at == sentence.text ? "" : ", and ");
	return sentence;
}

struct sentence caveat_of(const struct recording *recording)
{
	struct sentence sentence = {0};

	if (recording->kind != RECORDING_HEAP)
		return missing_time(recording);
	if (recording->sample_bytes)
		snprintf(sentence.text, sizeof sentence.text,
			 "all figures are estimates, from one allocation in about %s bytes",
			 figure_number(recording->sample_bytes).text);
	return sentence;
}

void print_caveat(FILE *stream, const char *prefix, const struct recording *recording)
{
	const struct sentence caveat = caveat_of(recording);

	if (*caveat.text)
		fprintf(stream, "%s%s\n", prefix, caveat.text);
}

void print_difference(FILE *stream, const struct recording *recording, const struct comparison *comparison,
		      enum recorded_value value)
{
	const struct recording newer = without_base(recording, comparison);
	const uint64_t after = recording_totals(&newer).values[value],
		       change = recording_totals(recording).values[value];

	fprintf(stream, "Change in %s since the base: %s%s, from %s to %s", recording_value_name(recording, value),
		about(recording), figure_change((int64_t)change).text, figure_number(after - change).text,
		figure_number(after).text);
	if (after != change)
		fprintf(stream, " (%+.1f%%)", 100 * (double)(int64_t)change / (double)(after - change));
	fputc('\n', stream);
}

static bool is_plain_snapshot(const struct recording *recording, const uint64_t *values)
{
	return recording->is_snapshot && values[VALUE_LIVE_BLOCKS] &&
	       values[VALUE_UNSCANNED_BLOCKS] == values[VALUE_LIVE_BLOCKS];
}

/* "leaked: 0" would mislead where nothing was searched. Live blocks are worth a line only while they can be freed. */
static bool is_worth_a_line(const struct recording *recording, const uint64_t *values, enum recorded_value blocks)
{
	if (blocks == VALUE_LIVE_BLOCKS)
		return recording->is_snapshot;
	if (blocks == VALUE_UNSCANNED_BLOCKS && is_plain_snapshot(recording, values))
		return false;
	if (blocks == VALUE_LEAKED_BLOCKS)
		return values[blocks] || !values[VALUE_UNSCANNED_BLOCKS] || values[VALUE_REACHABLE_BLOCKS];
	return values[blocks] || blocks == VALUE_COUNT;
}

static void print_heap(FILE *stream, const char *prefix, const struct recording *recording, const struct totals *totals)
{
	const uint64_t *values = totals->values;
	static const struct {
		enum recorded_value blocks;
		const char *label;
	} lines[] = {
		{VALUE_LIVE_BLOCKS, "live"},
		{VALUE_LEAKED_BLOCKS, "leaked"},
		{VALUE_POSSIBLE_BLOCKS, "possibly leaked"},
		{VALUE_UNSCANNED_BLOCKS, "not freed, and not searched for pointers"},
		{VALUE_REACHABLE_BLOCKS, "still reachable"},
		{VALUE_SUPPRESSED_BLOCKS, "suppressed"},
		{VALUE_PEAK_BLOCKS, "peak"},
		{VALUE_COUNT, "allocated"},
		{VALUE_SHORT_LIVED_BLOCKS, "short-lived"},
	};

	for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
		const enum recorded_value blocks = lines[i].blocks;

		if (!is_worth_a_line(recording, values, blocks))
			continue;
		fprintf(stream, "%s%s: %s%s", prefix, lines[i].label, about(recording),
			figure_blocks(values, blocks).text);
		if (totals->mapped[blocks + 1])
			fprintf(stream, ", of which %s bytes are mapped",
				figure_number(totals->mapped[blocks + 1]).text);
		if (blocks == VALUE_LIVE_BLOCKS && is_plain_snapshot(recording, values))
			fputs("; not searched for leaks", stream);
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
			recording->missing_ns[MISSING_KERNEL] || recording->omits_kernel ? " (not sampled)" : "");
	fputc('\n', stream);
}

static void print_stops(FILE *stream, const char *prefix, const struct totals *totals)
{
	const uint64_t all = totals->values[VALUE_COUNT], complete = totals->stops[FUW_STOP_COMPLETE];

	if (!all)
		return;
	fprintf(stream, "%s%s of %s stacks complete (%s)", prefix, figure_number(complete).text,
		figure_number(all).text, figure_share(complete, all).text);
	if (totals->joined)
		fprintf(stream, ", of which %s were deeper than the copy and were joined to the rest",
			figure_number(totals->joined).text);
	for (uint32_t stop = FUW_STOP_COMPLETE + 1; stop < STOP_KINDS; stop++) {
		const uint64_t count = totals->stops[stop] - (stop == FUW_STOP_UNREADABLE ? totals->no_stack : 0);

		if (count)
			fprintf(stream, "; %s stopped at %s", figure_number(count).text, stop_phrase(stop));
	}
	if (totals->no_stack)
		fprintf(stream, "; %s had no stack", figure_number(totals->no_stack).text);
	fputc('\n', stream);
}

void print_summary(FILE *stream, const char *prefix, const struct recording *recording, size_t max_notes)
{
	const struct totals totals = recording_totals(recording);

	if (recording->kind == RECORDING_HEAP)
		print_heap(stream, prefix, recording, &totals);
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

	print_caveat(stderr, "fastunwind: ", recording);
	print_summary(stderr, "fastunwind: ", recording, MAX_NOTES);
	if (!path)
		return;
	fputs("fastunwind: next: fastunwind report ", stderr);
	fputs(*path == '-' ? "./" : "", stderr);
	print_shell_word(stderr, path);
	fputc('\n', stderr);
}
