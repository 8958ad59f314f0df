#include "cli/record.h"

#include "common/number.h"
#include "core/base/sleep.h"
#include "preload/profile/area.h"
#include "profile/profile.h"

enum { DEFAULT_RATE = 1000, HIGHEST_RATE = NS_PER_SECOND / SHORTEST_PERIOD_NS };

enum { OPTION_WALL = FIRST_OWN_OPTION, OPTION_RATE };

static int take_option(struct record_request *request, int option, const char *value)
{
	uint64_t rate;

	if (option == OPTION_WALL)
		request->session.kind = RECORDING_WALL;
	else if (parse_number(value, 1, HIGHEST_RATE, &rate))
		request->session.period_ns = (uint64_t)NS_PER_SECOND / rate;
	else
		return usage_error(&profile_command, "--rate takes a number from 1 to %d, not `%s`", HIGHEST_RATE,
				   value);
	return STATUS_OK;
}

static int sample(struct record_request *request)
{
	return profile_run(&request->session, request->depth);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"wall", no_argument, NULL, OPTION_WALL},
		{"rate", required_argument, NULL, OPTION_RATE},
		RECORD_OPTIONS,
		{0},
	};
	struct record_request request = {
		.command = &profile_command,
		.options = options,
		.take_option = take_option,
		.record = sample,
		.session = {.kind = RECORDING_CPU, .period_ns = NS_PER_SECOND / DEFAULT_RATE},
		.depth = RECORDING_MAX_DEPTH,
	};

	return record_main(&request, argc, argv);
}

const struct command profile_command = {
	.name = "profile",
	.summary = "sample where a command's threads spend their time",
	.help = "usage: fastunwind profile [OPTION...] -- COMMAND [ARGUMENT...]\n"
		"       fastunwind profile --snapshot PID\n"
		"\n"
		"Samples every thread of a command and of its children. It needs neither root nor frame pointers.\n"
		"\n"
		"  -o, --output FILE  where to write the recording (default: fastunwind-profile-PID.rec)\n"
		"  --wall             sample by the wall clock, waits included (default: by CPU time in user mode)\n"
		"  --rate HZ          samples a second for each thread (default: 1000, at most 10000)\n"
		"  --depth N          keep the innermost N frames of each stack (default and limit: 4096)\n"
		"  --snapshot PID     have a process that is being sampled write its recording so far\n"
		"\n"
		"Example:\n"
		"  fastunwind profile -o app.rec -- ./app input.txt\n"
		"  fastunwind report --format html -o app.html app.rec\n",
	.run = run,
};
