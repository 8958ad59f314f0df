#include "cli/command.h"

#include "common/message.h"
#include "common/number.h"
#include "common/output.h"
#include "recording/file.h"
#include "report/report.h"
#include "report/suppress.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct format {
	const char *name;
	const char *endings; /* of an output's name, each followed by a space */
	report_writer *write;
};

struct arguments {
	const struct format *format;
	const char *input, *output, *value;
	struct suppressions suppressions;
	size_t top;
};

static void report_text(FILE *stream, const struct recording *recording, const struct report_options *options)
{
	(recording->kind == RECORDING_HEAP ? report_heap_text : report_profile_text)(stream, recording, options);
}

static const struct format formats[] = {
	{"text", "", report_text},
	{"folded", ".folded ", report_folded},
	{"json", ".json ", report_json},
	{"pprof", ".pprof .pb .gz ", report_pprof},
	{"html", ".html .htm ", report_html},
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
	const char *ending = output ? strrchr(output, '.') : NULL;

	for (size_t i = 0; ending && i < FORMAT_COUNT; i++) {
		const char *found = strcasestr(formats[i].endings, ending);

		if (found && found[strlen(ending)] == ' ')
			return &formats[i];
	}
	return &formats[0];
}

static int take_option(struct arguments *arguments, int option, char **argv)
{
	uint64_t top;

	switch (option) {
	case 'f':
		arguments->format = format_named(optarg);
		return arguments->format
			       ? GO_ON
			       : usage_error(&report_command, "%s is not text, folded, json, pprof or html", optarg);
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
	default:
		return other_option(&report_command, option, argv);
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
		{"help", no_argument, NULL, 'h'},
		{0},
	};

	for (int option, status; (option = getopt_long(argc, argv, ":f:o:h", options, NULL)) != -1;)
		if ((status = take_option(arguments, option, argv)) != GO_ON)
			return status;
	if (argc - optind != 1)
		return usage_error(&report_command, "name one recording");
	arguments->input = argv[optind];
	if (arguments->output && would_replace(arguments->output, arguments->input))
		return usage_error(&report_command, "the report would replace the recording %s", arguments->input);
	return GO_ON;
}

/* Gives VALUE_KINDS for a name that this kind of recording does not have. */
static enum value value_named(const struct recording *recording, const char *name)
{
	if (!name)
		return recording->kind == RECORDING_HEAP ? VALUE_BYTES : VALUE_COUNT;
	for (enum value value = 0; value < recording_value_count(recording); value++)
		if (strcmp(name, recording_value_name(recording, value)) == 0)
			return value;
	return VALUE_KINDS;
}

static int write_report(const struct arguments *arguments, const struct recording *recording)
{
	const struct report_options options = {value_named(recording, arguments->value), arguments->top};
	const struct format *format = arguments->format ? arguments->format : format_for_output(arguments->output);
	struct output output = {.stream = stdout};

	if (format->write == report_pprof && !arguments->output && isatty(STDOUT_FILENO))
		return usage_error(&report_command, "pprof output is not for a terminal: add -o FILE");
	if (options.value == VALUE_KINDS)
		return usage_error(&report_command, "%s has no value named %s", arguments->input, arguments->value);
	if (arguments->output && !output_open(&output, arguments->output))
		return STATUS_FAILED;
	format->write(output.stream, recording, &options);
	return !arguments->output || output_commit(&output) ? STATUS_OK : STATUS_FAILED;
}

static int run(int argc, char **argv)
{
	struct arguments arguments = {.top = DEFAULT_TOP};
	struct recording recording;
	int status = parse(&arguments, argc, argv);

	if (status == GO_ON && recording_read(&recording, arguments.input)) {
		suppressions_apply(&arguments.suppressions, &recording);
		status = write_report(&arguments, &recording);
		recording_free(&recording);
	}
	suppressions_free(&arguments.suppressions);
	return status == GO_ON ? STATUS_FAILED : status;
}

const struct command report_command = {
	.name = "report",
	.summary = "write a recording as text, folded stacks, JSON, pprof or a flame graph",
	.help = "usage: fastunwind report [OPTION...] FILE\n"
		"\n"
		"Reads what `fastunwind heap` or `fastunwind profile` recorded. FILE may be - for standard input.\n"
		"\n"
		"  -f, --format FORMAT      text, folded, json, pprof or html (default: by the ending of -o, else text)\n"
		"  -o, --output FILE        write there, not to standard output\n"
		"      --top N              the length of each list in the text; 0 for all (default: 10)\n"
		"      --value NAME         what weighs a heap's stacks in folded, pprof and html: allocated, peak,\n"
		"                           leaked, indirect, possible, reachable, unscanned or suppressed, followed\n"
		"                           by _bytes or _blocks (default: allocated_bytes)\n"
		"      --suppressions FILE  set aside the leaks that its leak:PATTERN lines match; may be repeated\n"
		"\n"
		"Example:\n"
		"  fastunwind profile -o app.rec -- ./app\n"
		"  fastunwind report app.rec\n"
		"  fastunwind report --format html -o app.html app.rec\n",
	.run = run,
};
