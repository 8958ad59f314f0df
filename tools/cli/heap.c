#include "cli/command.h"
#include "common/memory.h"
#include "common/message.h"
#include "common/number.h"
#include "heap/collect.h"
#include "heap/figures.h"
#include "recording/suppress.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

/* As LeakSanitizer's. */
enum { STATUS_LEAKED = 23 };

enum { OPTION_DEPTH = 256, OPTION_FAIL_ON_LEAKS, OPTION_SUPPRESSIONS, OPTION_SNAPSHOT };

static int judge(const struct session *session, const struct heap_outcome *outcome)
{
	if (session->totals.values[VALUE_LEAKED_BLOCKS]) {
		message("%s leaked, so the status is %d; fix the leaks or name them with --suppressions",
			session->argv[0], STATUS_LEAKED);
		return STATUS_LEAKED;
	}
	if (!outcome->leaks_are_unknown)
		return STATUS_OK;
	message("%s could not be checked for leaks, as the notes above say", session->argv[0]);
	return STATUS_FAILED;
}

static int trace(struct session *session, uint64_t depth, bool fail_on_leaks)
{
	struct heap_outcome outcome = {0};
	char *const setting = format_string("%" PRIu64, depth);

	setenv(DEPTH_VARIABLE, setting, 1);
	free(setting);
	session->kind = RECORDING_HEAP;
	session->library = "heap/libfastunwind-heap.so";
	session->collect = heap_collect;
	session->complete = heap_complete;
	session->arg = &outcome;

	const int status = session_run(session);

	session->arg = NULL;
	return status == STATUS_OK && fail_on_leaks ? judge(session, &outcome) : status;
}

static int parse_and_run(int argc, char **argv, struct suppressions *suppressions)
{
	static const struct option options[] = {
		{"output", required_argument, NULL, 'o'},
		{"depth", required_argument, NULL, OPTION_DEPTH},
		{"fail-on-leaks", no_argument, NULL, OPTION_FAIL_ON_LEAKS},
		{"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
		{"snapshot", required_argument, NULL, OPTION_SNAPSHOT},
		{"help", no_argument, NULL, 'h'},
		{NULL, 0, NULL, 0},
	};
	struct session session = {.suppressions = suppressions};
	uint64_t depth = DEFAULT_DEPTH, asked = 0;
	bool fail_on_leaks = false;
	int option_count = 0;

	for (int option; (option = getopt_long(argc, argv, "+:o:h", options, NULL)) != -1; option_count++) {
		switch (option) {
		case 'o':
			session.output = optarg;
			break;
		case OPTION_DEPTH:
			if (!parse_number(optarg, 1, RECORDING_MAX_DEPTH, &depth))
				return usage_error(&heap_command, "--depth takes a number from 1 to %d, not `%s`",
						   RECORDING_MAX_DEPTH, optarg);
			break;
		case OPTION_FAIL_ON_LEAKS:
			fail_on_leaks = true;
			break;
		case OPTION_SUPPRESSIONS:
			if (!suppressions_read(suppressions, optarg))
				return STATUS_FAILED;
			break;
		case OPTION_SNAPSHOT:
			if (!parse_number(optarg, 1, INT32_MAX, &asked))
				return usage_error(&heap_command, "--snapshot takes a process id, not `%s`", optarg);
			break;
		default:
			return other_option(&heap_command, option, argv);
		}
	}
	if (asked && (option_count > 1 || optind < argc))
		return usage_error(&heap_command, "--snapshot takes no command and no other option");
	if (asked)
		return session_ask((pid_t)asked);
	if (optind == argc)
		return usage_error(&heap_command, "name the command to trace");
	session.argv = argv + optind;
	return trace(&session, depth, fail_on_leaks);
}

static int run(int argc, char **argv)
{
	struct suppressions suppressions = {0};
	const int status = parse_and_run(argc, argv, &suppressions);

	suppressions_free(&suppressions);
	return status;
}

const struct command heap_command = {
	.name = "heap",
	.summary = "trace a command's allocations and find its leaks",
	.help = "usage: fastunwind heap [OPTION...] -- COMMAND [ARGUMENT...]\n"
		"       fastunwind heap --snapshot PID\n"
		"\n"
		"Adds up every allocation of a command and of its children by stack, and looks for leaks as each one exits.\n"
		"\n"
		"  -o, --output FILE    where to write the recording (default: fastunwind-heap-PID.rec)\n"
		"  --depth N            keep the innermost N frames of each stack (default: 512, at most 4096)\n"
		"  --fail-on-leaks      exit with status 23 if the command succeeds but leaks\n"
		"  --suppressions FILE  known leaks, as lines of leak:PATTERN; may be repeated\n"
		"  --snapshot PID       have a process that is being traced write its recording so far\n"
		"\n"
		"Example:\n"
		"  fastunwind heap -o app.rec --fail-on-leaks -- ./app input.txt\n"
		"  fastunwind report app.rec\n",
	.run = run,
};
