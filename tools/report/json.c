/* fastunwind-report-json(5) describes every member. Values are signed, since a difference can be negative. */
#include "report/report.h"

#include "common/text.h"
#include "report/entries.h"
#include "report/summary.h"

#include <inttypes.h>
#include <stdlib.h>

enum { JSON_VERSION = 1 };

struct json {
	FILE *stream;
	const struct recording *recording;
	struct index site_of_stack;
	RECORDED(uint32_t) sites; /* the stacks that the timeline refers to */
};

static const char *boolean(bool truth)
{
	return truth ? "true" : "false";
}

/* The empty string is null. */
static void print_member(const struct json *json, const char *before, uint32_t string)
{
	fputs(before, json->stream);
	print_json_string(json->stream, string ? json->recording->strings.at[string] : NULL);
}

/* For the lists that leave out position 0, which means none. */
static void print_position(const struct json *json, const char *before, uint32_t position)
{
	if (position)
		fprintf(json->stream, "%s%u", before, position - 1);
	else
		fprintf(json->stream, "%snull", before);
}

static void print_values(const struct json *json, const char *before, const uint64_t *values)
{
	fputs(before, json->stream);
	for (enum recorded_value value = 0; value < recording_value_count(json->recording); value++)
		fprintf(json->stream, "%s\"%s\": %" PRId64, value ? ", " : "{",
			recording_value_name(json->recording, value), (int64_t)values[value]);
	fputc('}', json->stream);
}

static void print_note(struct json *json, size_t at)
{
	print_json_string(json->stream, json->recording->strings.at[json->recording->notes.at[at]]);
}

static void print_process(struct json *json, size_t at)
{
	const struct recorded_process *process = &json->recording->processes.at[at];

	fprintf(json->stream, "{\"pid\": %u", process->pid);
	print_member(json, ", \"command\": ", process->command);
	print_position(json, ", \"program\": ", process->program);
	fputc('}', json->stream);
}

static void print_thread(struct json *json, size_t at)
{
	const struct recorded_thread *thread = &json->recording->threads.at[at + 1];

	fprintf(json->stream, "{\"process\": %u, \"tid\": %u", thread->process, thread->tid);
	print_member(json, ", \"name\": ", thread->name);
	fputc('}', json->stream);
}

static void print_module(struct json *json, size_t at)
{
	const struct recorded_module *module = &json->recording->modules.at[at + 1];

	print_member(json, "{\"path\": ", module->path);
	print_member(json, ", \"build_id\": ", module->build_id);
	fprintf(json->stream, ", \"kind\": \"%s\"}", code_kind_name(module->kind));
}

static void print_frame(struct json *json, size_t at)
{
	const struct recorded_frame *frame = &json->recording->frames.at[at];

	print_position(json, "{\"module\": ", frame->module);
	fprintf(json->stream, ", \"address\": \"0x%" PRIx64 "\", \"symbols\": [",
		frame_has_address(frame) ? frame->address : 0);
	for (uint32_t i = 0; i < frame->line_count; i++) {
		const struct recorded_line *line = &json->recording->lines.at[frame->first_line + i];

		print_member(json, i ? ", {\"function\": " : "{\"function\": ", line->function);
		print_member(json, ", \"file\": ", line->file);
		if (line->line)
			fprintf(json->stream, ", \"line\": %u}", line->line);
		else
			fputs(", \"line\": null}", json->stream);
	}
	fputs("]}", json->stream);
}

static void print_stack(const struct json *json, uint32_t innermost)
{
	fputs("\"frames\": [", json->stream);
	for (uint32_t stack = innermost; stack; stack = json->recording->stacks.at[stack].caller)
		fprintf(json->stream, stack == innermost ? "%u" : ", %u", json->recording->stacks.at[stack].frame);
	fputs("]}", json->stream);
}

static void print_entry(struct json *json, size_t at)
{
	/* By the bits of enum entry_flag. */
	static const char *const flags[] = {"joined", "no_stack", "waiting", "mapped"};
	const struct recorded_entry *entry = &json->recording->entries.at[at];

	fprintf(json->stream, "{\"process\": %u", entry->process);
	print_position(json, ", \"thread\": ", entry->thread);
	fprintf(json->stream, ", \"stop\": \"%s\"", fuw_stop_name(entry->stop));
	for (size_t bit = 0; bit < sizeof flags / sizeof *flags; bit++)
		if (entry->flags >> bit & 1)
			fprintf(json->stream, ", \"%s\": true", flags[bit]);
	print_values(json, ", \"values\": ", entry->values);
	fputs(", ", json->stream);
	print_stack(json, entry->stack);
}

static void print_sample(struct json *json, size_t at)
{
	const struct recorded_sample *sample = &json->recording->samples.at[at];

	fprintf(json->stream, "{\"time_ns\": %" PRIu64 ", \"stack\": %u, \"weight\": %u}", sample->time_ns,
		sample->entry, sample->weight);
}

static void print_moment(struct json *json, size_t at)
{
	const struct recorded_moment *moment = &json->recording->moments.at[at];

	fprintf(json->stream,
		"{\"time_ns\": %" PRIu64 ", \"live_bytes\": %" PRIu64 ", \"resident_bytes\": %" PRIu64 ", \"sites\": [",
		moment->time_ns, moment->live_bytes, moment->resident_bytes);
	for (uint32_t i = 0; i < moment->holding_count; i++) {
		const struct recorded_holding *holding = &json->recording->holdings.at[moment->first_holding + i];
		const uint32_t site = index_intern(&json->site_of_stack, holding->stack, 0, json->sites.count);

		if (site == json->sites.count)
			APPEND(json->sites, holding->stack);
		fprintf(json->stream, "%s{\"site\": %u, \"bytes\": %" PRIu64 "}", i ? ", " : "", site, holding->bytes);
	}
	fputs("]}", json->stream);
}

static void print_site(struct json *json, size_t at)
{
	fputc('{', json->stream);
	print_stack(json, json->sites.at[at]);
}

static void print_list(struct json *json, const char *name, size_t count, void (*print_item)(struct json *, size_t))
{
	fprintf(json->stream, ",\n  \"%s\": [", name);
	for (size_t at = 0; at < count && !ferror(json->stream); at++) {
		fputs(at ? ",\n    " : "\n    ", json->stream);
		print_item(json, at);
	}
	fputs(count ? "\n  ]" : "]", json->stream);
}

static void print_run(const struct json *json)
{
	const struct recording *recording = json->recording;

	fprintf(json->stream, "\n  \"version\": %d,\n  \"kind\": \"%s\"", JSON_VERSION,
		recording_kind_name(recording->kind));
	print_member(json, ",\n  \"command\": ", recording->command);
	fprintf(json->stream, ",\n  \"period_ns\": %" PRIu64 ",\n  \"elapsed_ns\": %" PRIu64, recording->period_ns,
		recording->elapsed_ns);
	fprintf(json->stream, ",\n  \"user_ns\": %" PRIu64 ",\n  \"kernel_ns\": %" PRIu64, recording->user_ns,
		recording->kernel_ns);
	fprintf(json->stream, ",\n  \"start_ns\": %" PRIu64, recording->start_ns);
	fprintf(json->stream,
		",\n  \"missing_ns\": {\"kernel\": %" PRIu64 ", \"lost\": %" PRIu64 ", \"other\": %" PRIu64 "}",
		recording->missing_ns[MISSING_KERNEL], recording->missing_ns[MISSING_LOST],
		recording->missing_ns[MISSING_OTHER]);
	fprintf(json->stream, ",\n  \"sample_bytes\": %" PRIu64 ",\n  \"snapshot\": %s", recording->sample_bytes,
		boolean(recording->is_snapshot));
}

static void print_totals(const struct json *json)
{
	const struct totals totals = recording_totals(json->recording);

	print_values(json, ",\n  \"totals\": ", totals.values);
	for (uint32_t stop = 0; stop < STOP_KINDS; stop++)
		fprintf(json->stream, "%s\"%s\": %" PRId64, stop ? ", " : ",\n  \"stops\": {", fuw_stop_name(stop),
			(int64_t)totals.stops[stop]);
	fprintf(json->stream, "},\n  \"joined\": %" PRId64 ",\n  \"no_stack\": %" PRId64, (int64_t)totals.joined,
		(int64_t)totals.no_stack);
}

static void print_base(const struct json *json, const struct recording *base)
{
	const struct json of_base = {.stream = json->stream, .recording = base};

	print_member(&of_base, ",\n  \"base\": {\"command\": ", base->command);
	fprintf(json->stream, ", \"period_ns\": %" PRIu64 ", \"elapsed_ns\": %" PRIu64, base->period_ns,
		base->elapsed_ns);
	print_values(&of_base, ", \"totals\": ", recording_totals(base).values);
	fputc('}', json->stream);
}

void report_json(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	const struct recording newer = without_base(recording, options->comparison);
	const struct sentence caveat = caveat_of(&newer);
	struct recording shown = *recording;
	struct json json = {.stream = stream, .recording = &shown};

	if (options->comparison) {
		shown.entries.at = merge_entries(recording, MERGE_BASE, &shown.entries.count);
		shown.samples.count = 0;
	}
	if (*caveat.text)
		fprintf(stream, "{ \"warning\": \"%s\",", caveat.text);
	else
		fputc('{', stream);
	print_run(&json);
	if (options->comparison)
		print_base(&json, options->comparison->base);
	print_totals(&json);
	print_list(&json, "notes", shown.notes.count, print_note);
	print_list(&json, "processes", shown.processes.count, print_process);
	print_list(&json, "threads", shown.threads.count - 1, print_thread);
	print_list(&json, "modules", shown.modules.count - 1, print_module);
	print_list(&json, "frames", shown.frames.count, print_frame);
	print_list(&json, "stacks", shown.entries.count, print_entry);
	print_list(&json, "samples", shown.samples.count, print_sample);
	print_list(&json, "timeline", shown.moments.count, print_moment);
	print_list(&json, "sites", json.sites.count, print_site);
	fputs("\n}\n", stream);
	if (options->comparison)
		free(shown.entries.at);
	free(json.sites.at);
	index_free(&json.site_of_stack);
}
