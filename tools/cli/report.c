#include "cli/command.h"

#include "common/message.h"
#include "common/number.h"
#include "common/output.h"
#include "report/input.h"
#include "report/report.h"
#include "report/select.h"
#include "report/suppress.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct format {
	const char *name;
	const char *endings; /* of an output's name, each followed by a space */
	report_writer *write;
	bool shows_times;
};

struct arguments {
	const struct format *format;
	const char *input, *base, *output, *value;
	struct suppressions suppressions;
	struct selection selection;
	struct debug_folders folders;
	size_t top;
	bool full_names;
};

/* An ending that is the end of another comes after it. */
static const struct format formats[] = {
	{"text", "", report_text, false},
	{"folded", ".folded ", report_folded, false},
	{"speedscope", ".speedscope .speedscope.json ", report_speedscope, true},
	{"json", ".json ", report_json, true},
	{"pprof", ".pprof .pb .gz ", report_pprof, false},
	{"html", ".html .htm ", report_html, true},
};
enum { FORMAT_COUNT = sizeof formats / sizeof *formats, DEFAULT_TOP = 10, GO_ON = -1 };

static const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < FORMAT_COUNT; i++)
		if (strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
	return NULL;
}

static const struct format *format_for_output(const char *output)
{
	const size_t whole = output ? strlen(output) : 0;

	for (size_t i = 0; output && i < FORMAT_COUNT; i++)
		for (const char *ending = formats[i].endings; *ending; ending = strchr(ending, ' ') + 1) {
			const size_t length = strcspn(ending, " ");

			if (length <= whole && strncasecmp(output + whole - length, ending, length) == 0)
				return &formats[i];
		}
	return &formats[0];
}

static const struct format *chosen_format(const struct arguments *arguments)
{
	return arguments->format ? arguments->format : format_for_output(arguments->output);
}

static int take_time(const char *option, uint64_t *time_ns)
{
	char *end;
	const double seconds = strtod(optarg, &end);

	if (end == optarg || (*end && strcmp(end, "s") != 0) || !(seconds >= 0 && seconds < 1e9))
		return usage_error(&report_command,
				   "%s takes the seconds since the recording began, such as 1.5, not %s", option,
				   optarg);
	*time_ns = (uint64_t)(seconds * 1e9 + 0.5);
	return GO_ON;
}

static int take_filter(struct selection *selection, int option, char **argv)
{
	uint64_t pid;

	switch (option) {
	case 'T':
		APPEND(selection->threads, optarg);
		return GO_ON;
	case 'P':
		if (!parse_number(optarg, 0, UINT32_MAX, &pid))
			return usage_error(&report_command, "--process takes a process id, not %s", optarg);
		APPEND(selection->pids, (uint32_t)pid);
		return GO_ON;
	case 'F':
		APPEND(selection->focuses, optarg);
		return GO_ON;
	case 'A':
		return take_time("--from", &selection->from_ns);
	case 'Z':
		return take_time("--to", &selection->to_ns);
	default:
		return other_option(&report_command, option, argv);
	}
}

static int take_option(struct arguments *arguments, int option, char **argv)
{
	uint64_t top;

	switch (option) {
	case 'f':
		arguments->format = format_named(optarg);
		return arguments->format
			       ? GO_ON
			       : usage_error(&report_command, "%s is not text, folded, json, pprof, speedscope or html",
					     optarg);
	case 'o':
		arguments->output = strcmp(optarg, "-") == 0 ? NULL : optarg;
		return GO_ON;
	case 's':
		return suppressions_read(&arguments->suppressions, optarg) ? GO_ON : STATUS_FAILED;
	case 't':
		if (!parse_number(optarg, 0, SIZE_MAX, &top))
			return usage_error(&report_command, "--top takes a whole number, not %s", optarg);
		arguments->top = top ? top : SIZE_MAX;
		return GO_ON;
	case 'v':
		arguments->value = optarg;
		return GO_ON;
	case 'b':
		arguments->base = optarg;
		return GO_ON;
	case 'n':
		arguments->full_names = true;
		return GO_ON;
	case 'd':
		if (!is_folder(optarg))
			return usage_error(&report_command, "%s is not a folder", optarg);
		APPEND(arguments->folders, optarg);
		return GO_ON;
	default:
		return take_filter(&arguments->selection, option, argv);
	}
}

static int parse(struct arguments *arguments, int argc, char **argv)
{
	static const struct option options[] = {
		{"format", required_argument, NULL, 'f'},
		{"output", required_argument, NULL, 'o'},
		{"suppressions", required_argument, NULL, 's'},
		{"top", required_argument, NULL, 't'},
		{"value", required_argument, NULL, 'v'},
		{"base", required_argument, NULL, 'b'},
		{"thread", required_argument, NULL, 'T'},
		{"process", required_argument, NULL, 'P'},
		{"from", required_argument, NULL, 'A'},
		{"to", required_argument, NULL, 'Z'},
		{"focus", required_argument, NULL, 'F'},
		{"full-names", no_argument, NULL, 'n'},
		{"debug-dir", required_argument, NULL, 'd'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};

	for (int option, status; (option = getopt_long(argc, argv, ":d:f:o:h", options, NULL)) != -1;)
		if ((status = take_option(arguments, option, argv)) != GO_ON)
			return status;
	if (argc - optind != 1)
		return usage_error(&report_command, "name one recording");
	arguments->input = argv[optind];
	if (arguments->output && would_replace(arguments->output, arguments->input))
		return usage_error(&report_command, "the report would replace the recording %s", arguments->input);
	if (arguments->output && arguments->base && would_replace(arguments->output, arguments->base))
		return usage_error(&report_command, "the report would replace the recording %s", arguments->base);
	if (arguments->selection.from_ns >= arguments->selection.to_ns)
		return usage_error(&report_command, "--to must be later than --from");
	if (chosen_format(arguments)->write == report_pprof && !arguments->output && isatty(STDOUT_FILENO))
		return usage_error(&report_command, "pprof output is not for a terminal: add -o FILE");
	return GO_ON;
}

static enum recorded_value default_value(const struct recording *recording, const struct recording *base)
{
	if (recording->kind != RECORDING_HEAP)
		return VALUE_COUNT;
	return recording->is_snapshot || (base && base->is_snapshot) ? VALUE_LIVE_BYTES : VALUE_BYTES;
}

/* Gives VALUE_KINDS for a name that this kind of recording does not have. */
static enum recorded_value value_named(const struct recording *recording, const char *name)
{
	for (enum recorded_value value = 0; value < recording_value_count(recording); value++)
		if (strcmp(name, recording_value_name(recording, value)) == 0)
			return value;
	return VALUE_KINDS;
}

static int write_report(const struct arguments *arguments, struct recording *recording, const struct recording *base)
{
	struct report_options options = {.top = arguments->top, .full_names = arguments->full_names};
	struct output output = {.stream = stdout};
	struct comparison comparison;

	options.value = arguments->value ? value_named(recording, arguments->value) : default_value(recording, base);
	if (options.value == VALUE_KINDS)
		return usage_error(&report_command, "%s has no value named %s", input_name(arguments->input),
				   arguments->value);
	if (base && base->kind != recording->kind) {
		message("%s is a %s recording and %s a %s one; compare two of one kind", input_name(arguments->base),
			recording_kind_name(base->kind), input_name(arguments->input),
			recording_kind_name(recording->kind));
		return STATUS_FAILED;
	}
	if (base) {
		comparison = recording_subtract(recording, base);
		options.comparison = &comparison;
	}
	if (arguments->output && !output_open(&output, arguments->output))
		return STATUS_FAILED;
	chosen_format(arguments)->write(output.stream, recording, &options);
	return !arguments->output || output_commit(&output) ? STATUS_OK : STATUS_FAILED;
}

/* The recording is to be freed whatever this gives. */
static bool load(const struct arguments *arguments, struct recording *recording, bool is_base)
{
	const char *path = is_base ? arguments->base : arguments->input;
	const bool needs_times = chosen_format(arguments)->shows_times || selection_limits_time(&arguments->selection);

	if (!input_read(recording, path, &arguments->folders, needs_times))
		return false;
	suppressions_apply(&arguments->suppressions, recording);
	return selection_apply(&arguments->selection, recording, input_name(path), is_base);
}

static int run(int argc, char **argv)
{
	struct arguments arguments = {.top = DEFAULT_TOP, .selection.to_ns = END_OF_TIME};
	struct recording recording = {0}, base = {0};
	int status = parse(&arguments, argc, argv);

	if (status == GO_ON && load(&arguments, &recording, false) &&
	    (!arguments.base || load(&arguments, &base, true)))
		status = write_report(&arguments, &recording, arguments.base ? &base : NULL);
	recording_free(&recording);
	recording_free(&base);
	suppressions_free(&arguments.suppressions);
	selection_free(&arguments.selection);
	free(arguments.folders.at);
	return status == GO_ON ? STATUS_FAILED : status;
}

const struct command report_command = {
	.name = "report",
	.summary = "write a recording as text, a flame graph, or for pprof, speedscope and others",
	.help = "usage: fastunwind report [OPTION...] FILE\n"
		"\n"
		"Reads what `fastunwind heap`, `fastunwind profile` or `perf record` wrote. FILE may be - for standard input.\n"
		"\n"
		"  -f, --format FORMAT      text, html, folded, json, pprof or speedscope (default: by the ending of -o,\n"
		"                           else text)\n"
		"  -o, --output FILE        write there, not to standard output\n"
		"      --base OLD           show what changed since that recording\n"
		"      --thread NAME|TID    keep only that thread; a name may hold * and ?; may be repeated\n"
		"      --process PID        keep only that process; may be repeated\n"
		"      --from SECONDS       keep only samples from that time after the start\n"
		"      --to SECONDS         keep only samples before that time\n"
		"      --focus PATTERN      keep only stacks with a function whose name holds that text or regular\n"
		"                           expression; may be repeated\n"
		"      --top N              the length of each list in the text; 0 for all (default: 10)\n"
		"      --full-names         do not shorten C++ names in text and html\n"
		"      --value NAME         what weighs a heap's stacks: live, allocated, short_lived, peak, leaked,\n"
		"                           indirect, possible, reachable, unscanned or suppressed, followed by _bytes or\n"
		"                           _blocks (default: live_bytes for a snapshot, else allocated_bytes)\n"
		"      --suppressions FILE  set aside the leaks that its leak:PATTERN lines match; may be repeated\n"
		"  -d, --debug-dir DIR      name frames from the modules and debug files in DIR; may be repeated\n"
		"\n"
		"Example:\n"
		"  fastunwind profile -o app.rec -- ./app\n"
		"  fastunwind report app.rec\n"
		"  fastunwind report --thread 'worker*' --from 2 --to 3.5 -o app.html app.rec\n"
		"  fastunwind report --base before.rec after.rec\n",
	.run = run,
};
