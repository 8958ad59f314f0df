#include "heap/heap.h"
#include "cli/record.h"
#include "common/memory.h"
#include "common/message.h"
#include "common/number.h"
#include "core/base/sleep.h"
#include "report/suppress.h"
#include "target/proc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* As LeakSanitizer's. */
enum { STATUS_LEAKED = 23 };

enum {
	OPTION_FAIL_ON_LEAKS = FIRST_OWN_OPTION,
	OPTION_SUPPRESSIONS,
	OPTION_SAMPLE,
	OPTION_SEED,
	OPTION_MMAP,
	OPTION_INTERVAL,
	OPTION_LEAKS
};

struct heap_request {
	struct record_request common;
	struct heap_run run;
	struct suppressions suppressions;
	uint64_t seed;
	bool fail_on_leaks, has_seed;
	bool is_for_command; /* an option was given that makes no sense with --snapshot */
};

static int judge(const struct session *session, const struct heap_run *run)
{
	if (session->totals.values[VALUE_LEAKED_BLOCKS]) {
		message("%s leaked, so the status is %d; fix the leaks or name them with --suppressions",
			session->argv[0], STATUS_LEAKED);
		return STATUS_LEAKED;
	}
	if (!run->leaks_are_unknown)
		return STATUS_OK;
	message("%s could not be checked for leaks, as the notes above say", session->argv[0]);
	return STATUS_FAILED;
}

static int check_options(const struct heap_request *request)
{
	const struct heap_run *const run = &request->run;

	if (run->sample_bytes && (request->fail_on_leaks || run->searches_snapshots))
		return usage_error(&heap_command, "a search for leaks needs every block; leave out --sample");
	if (request->has_seed && !run->sample_bytes)
		return usage_error(&heap_command, "--seed goes with --sample");
	if (run->searches_snapshots && !request->common.session.snapshot_interval_ns)
		return usage_error(&heap_command,
				   "--leaks goes with --snapshot or --interval; the end is always searched");
	return STATUS_OK;
}

static int trace(struct record_request *common)
{
	struct heap_request *const request = (struct heap_request *)common;
	struct session *const session = &common->session;
	int status = check_options(request);

	if (status != STATUS_OK)
		return status;
	if (!request->has_seed && getrandom(&request->seed, sizeof request->seed, GRND_NONBLOCK) < 0)
		request->seed = (uint64_t)monotonic_ns();

	char *const settings = format_string("%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%d,%d", common->depth,
					     request->run.sample_bytes, request->seed, request->run.traces_mappings,
					     request->fail_on_leaks || request->run.searches_snapshots);

	setenv(SETTINGS_VARIABLE, settings, 1);
	free(settings);
	request->run.session = session;
	session->kind = RECORDING_HEAP;
	session->library = "preload/heap/libfastunwind-heap.so";
	session->serve = heap_serve;
	session->before_snapshot = heap_before_snapshot;
	session->ended = heap_ended;
	session->collect = heap_collect;
	session->complete = heap_complete;
	session->arg = &request->run;
	status = session_run(session);
	return status == STATUS_OK && request->fail_on_leaks ? judge(session, &request->run) : status;
}

/* Gives false once the process has ended. */
static bool await_next(pid_t pid, int64_t deadline_ns)
{
	enum { LOOK_MS = 100 };

	for (int64_t left_ns; (left_ns = deadline_ns - monotonic_ns()) > 0;) {
		sleep_ns(left_ns < LOOK_MS * NS_PER_MS ? left_ns : LOOK_MS * NS_PER_MS);
		if (task_has_ended(proc_describe(pid, &(struct task){.tid = pid})))
			return false;
	}
	return true;
}

static int ask(struct record_request *common, pid_t pid)
{
	const struct heap_request *const request = (const struct heap_request *)common;
	const int64_t interval_ns = (int64_t)common->session.snapshot_interval_ns;

	if (request->is_for_command || common->session.output || common->session.follow ||
	    common->depth != DEFAULT_DEPTH)
		return usage_error(&heap_command,
				   "--snapshot takes no command, and no option but --leaks and --interval");
	for (;;) {
		const int64_t start_ns = monotonic_ns();
		const int status = session_ask_with(pid, request->run.searches_snapshots ? WISH_LEAK_SEARCH : 0);

		fflush(stdout);
		if (status != STATUS_OK || !interval_ns || !await_next(pid, start_ns + interval_ns))
			return status;
	}
}

static int take_interval(struct session *session, const char *value)
{
	char *end;
	const double seconds = strtod(value, &end);

	if (*end || value[strspn(value, "0123456789.")] || !(seconds >= 0.01 && seconds < 1e9))
		return usage_error(&heap_command, "--interval takes seconds from 0.01 on, such as 60, not `%s`", value);
	session->snapshot_interval_ns = (uint64_t)(seconds * NS_PER_SECOND);
	return STATUS_OK;
}

static int take_option(struct record_request *common, int option, const char *value)
{
	struct heap_request *const request = (struct heap_request *)common;

	request->is_for_command |= option != OPTION_INTERVAL && option != OPTION_LEAKS;
	switch (option) {
	case OPTION_SUPPRESSIONS:
		return suppressions_read(&request->suppressions, value) ? STATUS_OK : STATUS_FAILED;
	case OPTION_SAMPLE:
		if (parse_number(value, 1, MOST_SAMPLE_BYTES, &request->run.sample_bytes))
			return STATUS_OK;
		return usage_error(&heap_command, "--sample takes bytes from 1 to %d, such as 524288, not `%s`",
				   MOST_SAMPLE_BYTES, value);
	case OPTION_SEED:
		request->has_seed = parse_number(value, 0, UINT64_MAX, &request->seed);
		return request->has_seed ? STATUS_OK
					 : usage_error(&heap_command, "--seed takes a number, not `%s`", value);
	case OPTION_INTERVAL:
		return take_interval(&common->session, value);
	case OPTION_MMAP:
		request->run.traces_mappings = true;
		return STATUS_OK;
	case OPTION_LEAKS:
		request->run.searches_snapshots = true;
		return STATUS_OK;
	default:
		request->fail_on_leaks = true;
		return STATUS_OK;
	}
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"fail-on-leaks", no_argument, NULL, OPTION_FAIL_ON_LEAKS},
		{"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
		{"sample", required_argument, NULL, OPTION_SAMPLE},
		{"seed", required_argument, NULL, OPTION_SEED},
		{"mmap", no_argument, NULL, OPTION_MMAP},
		{"interval", required_argument, NULL, OPTION_INTERVAL},
		{"leaks", no_argument, NULL, OPTION_LEAKS},
		RECORD_OPTIONS,
		{0},
	};
	struct heap_request request = {
		.common.command = &heap_command,
		.common.options = options,
		.common.take_option = take_option,
		.common.record = trace,
		.common.ask = ask,
		.common.session.suppressions = &request.suppressions,
		.common.depth = DEFAULT_DEPTH,
	};
	const int status = record_main(&request.common, argc, argv);

	suppressions_free(&request.suppressions);
	return status;
}

const struct command heap_command = {
	.name = "heap",
	.summary = "trace a command's allocations, and find its leaks and its growth",
	.help = "usage: fastunwind heap [OPTION...] -- COMMAND [ARGUMENT...]\n"
		"       fastunwind heap --snapshot PID [--leaks] [--interval SECONDS]\n"
		"\n"
		"Adds up every allocation of a command and of its children by stack, and looks for leaks as each one ends.\n"
		"\n"
		"  -o, --output FILE    where to write the recording (default: fastunwind-heap-PID.rec)\n"
		"  --depth N            keep the innermost N frames of each stack (default: 512, at most 4096)\n"
		"  --sample BYTES       record one allocation in about that many bytes, and estimate the figures\n"
		"  --seed N             choose the same samples again\n"
		"  --mmap               also trace the anonymous memory that the program maps itself\n"
		"  --follow             wait for the command's descendants too, as for a daemon\n"
		"  --fail-on-leaks      exit with status 23 if the command succeeds but leaks\n"
		"  --suppressions FILE  known leaks, as lines of leak:PATTERN; may be repeated\n"
		"  --snapshot PID       have a process that is being traced write its recording so far\n"
		"  --interval SECONDS   take a snapshot that often\n"
		"  --leaks              search for leaks in snapshots; the program stands still meanwhile\n"
		"\n"
		"Examples:\n"
		"  fastunwind heap -o app.rec --fail-on-leaks -- ./app input.txt\n"
		"  fastunwind report app.rec\n"
		"\n"
		"  fastunwind heap -o server.rec --sample 524288 --interval 600 -- ./server &\n"
		"  fastunwind report --base server.rec.1 server.rec.2\n",
	.run = run,
};
