#include "cli/record.h"
#include "common/memory.h"
#include "common/message.h"
#include "heap/collect.h"
#include "preload/heap/figures.h"
#include "report/suppress.h"

#include <inttypes.h>
#include <stdlib.h>

/* As LeakSanitizer's. */
enum { STATUS_LEAKED = 23 };

enum { OPTION_FAIL_ON_LEAKS = FIRST_OWN_OPTION, OPTION_SUPPRESSIONS };

struct heap_request {
	struct record_request common;
	struct suppressions suppressions;
	bool fail_on_leaks;
};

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

static int trace(struct record_request *request)
{
	const bool fail_on_leaks = ((struct heap_request *)request)->fail_on_leaks;
	struct session *const session = &request->session;
	struct heap_outcome outcome = {0};
	char *const setting = format_string("%" PRIu64, request->depth);

	setenv(DEPTH_VARIABLE, setting, 1);
	free(setting);
	session->kind = RECORDING_HEAP;
	session->library = "preload/heap/libfastunwind-heap.so";
	session->collect = heap_collect;
	session->complete = heap_complete;
	session->arg = &outcome;

	const int status = session_run(session);

	session->arg = NULL;
	return status == STATUS_OK && fail_on_leaks ? judge(session, &outcome) : status;
}

static int take_option(struct record_request *common, int option, const char *value)
{
	struct heap_request *const request = (struct heap_request *)common;

	if (option == OPTION_SUPPRESSIONS)
		return suppressions_read(&request->suppressions, value) ? STATUS_OK : STATUS_FAILED;
	request->fail_on_leaks = true;
	return STATUS_OK;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"fail-on-leaks", no_argument, NULL, OPTION_FAIL_ON_LEAKS},
		{"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
		RECORD_OPTIONS,
		{0},
	};
	struct heap_request request = {
		.common.command = &heap_command,
		.common.options = options,
		.common.take_option = take_option,
		.common.record = trace,
		.common.session.suppressions = &request.suppressions,
		.common.depth = DEFAULT_DEPTH,
	};
	const int status = record_main(&request.common, argc, argv);

	suppressions_free(&request.suppressions);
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
