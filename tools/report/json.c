/* fastunwind-report-json(5) describes every member. */
#include "report/report.h"

#include "common/text.h"

#include <inttypes.h>

enum { JSON_VERSION = 1 };

/* The empty string is null. */
static void print_member(FILE *stream, const char *before, const struct recording *recording, uint32_t string)
{
	fputs(before, stream);
	print_json_string(stream, string ? recording->strings.at[string] : NULL);
}

static void print_values(FILE *stream, const struct recording *recording, const uint64_t *values)
{
	for (enum value value = 0; value < recording_value_count(recording); value++)
		fprintf(stream, "%s\"%s\": %" PRIu64, value ? ", " : "{", recording_value_name(recording, value),
			values[value]);
	fputc('}', stream);
}

static void print_note(FILE *stream, const struct recording *recording, size_t at)
{
	print_json_string(stream, recording->strings.at[recording->notes.at[at]]);
}

static void print_process(FILE *stream, const struct recording *recording, size_t at)
{
	fprintf(stream, "{\"pid\": %u", recording->processes.at[at].pid);
	print_member(stream, ", \"command\": ", recording, recording->processes.at[at].command);
	fputc('}', stream);
}

/* The list leaves out position 0, which is no module. */
static void print_module(FILE *stream, const struct recording *recording, size_t at)
{
	print_member(stream, "{\"path\": ", recording, recording->modules.at[at + 1].path);
	print_member(stream, ", \"build_id\": ", recording, recording->modules.at[at + 1].build_id);
	fputc('}', stream);
}

static void print_frame(FILE *stream, const struct recording *recording, size_t at)
{
	const struct recorded_frame *frame = &recording->frames.at[at];

	if (frame->module)
		fprintf(stream, "{\"module\": %u", frame->module - 1);
	else
		fputs("{\"module\": null", stream);
	fprintf(stream, ", \"address\": \"0x%" PRIx64 "\", \"symbols\": [", frame->address);
	for (uint32_t i = 0; i < frame->line_count; i++) {
		const struct recorded_line *line = &recording->lines.at[frame->first_line + i];

		print_member(stream, i ? ", {\"function\": " : "{\"function\": ", recording, line->function);
		print_member(stream, ", \"file\": ", recording, line->file);
		if (line->line)
			fprintf(stream, ", \"line\": %u}", line->line);
		else
			fputs(", \"line\": null}", stream);
	}
	fputs("]}", stream);
}

static void print_entry(FILE *stream, const struct recording *recording, size_t at)
{
	const struct recorded_entry *entry = &recording->entries.at[at];

	fprintf(stream, "{\"process\": %u, \"stop\": \"%s\", \"values\": ", entry->process, fuw_stop_name(entry->stop));
	print_values(stream, recording, entry->values);
	fputs(", \"frames\": [", stream);
	for (uint32_t stack = entry->stack; stack; stack = recording->stacks.at[stack].caller)
		fprintf(stream, stack == entry->stack ? "%u" : ", %u", recording->stacks.at[stack].frame);
	fputs("]}", stream);
}

static void print_list(FILE *stream, const struct recording *recording, const char *name, size_t count,
		       void (*print_item)(FILE *, const struct recording *, size_t))
{
	fprintf(stream, ",\n  \"%s\": [", name);
	for (size_t at = 0; at < count && !ferror(stream); at++) {
		fputs(at ? ",\n    " : "\n    ", stream);
		print_item(stream, recording, at);
	}
	fputs(count ? "\n  ]" : "]", stream);
}

void report_json(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	const struct totals totals = recording_totals(recording);

	(void)options;
	fprintf(stream, "{\n  \"version\": %d,\n  \"kind\": \"%s\"", JSON_VERSION,
		recording_kind_name(recording->kind));
	print_member(stream, ",\n  \"command\": ", recording, recording->command);
	fprintf(stream, ",\n  \"period_ns\": %" PRIu64 ",\n  \"elapsed_ns\": %" PRIu64, recording->period_ns,
		recording->elapsed_ns);
	fprintf(stream, ",\n  \"user_ns\": %" PRIu64 ",\n  \"kernel_ns\": %" PRIu64, recording->user_ns,
		recording->kernel_ns);
	fputs(",\n  \"totals\": ", stream);
	print_values(stream, recording, totals.values);
	for (uint32_t stop = 0; stop < STOP_KINDS; stop++)
		fprintf(stream, "%s\"%s\": %" PRIu64, stop ? ", " : ",\n  \"stops\": {", fuw_stop_name(stop),
			totals.stops[stop]);
	fputc('}', stream);
	print_list(stream, recording, "notes", recording->notes.count, print_note);
	print_list(stream, recording, "processes", recording->processes.count, print_process);
	print_list(stream, recording, "modules", recording->modules.count - 1, print_module);
	print_list(stream, recording, "frames", recording->frames.count, print_frame);
	print_list(stream, recording, "stacks", recording->entries.count, print_entry);
	fputs("\n}\n", stream);
}
