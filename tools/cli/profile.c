#include "cli/record.h"

#include "common/number.h"
#include "core/base/sleep.h"
#include "preload/profile/area.h"
#include "profile/profile.h"

#include <stdlib.h>
#include <string.h>

enum { HIGHEST_RATE = NS_PER_SECOND / SHORTEST_PERIOD_NS, LONGEST_DURATION = 1000000000 };

enum { OPTION_WALL = FIRST_OWN_OPTION, OPTION_RATE, OPTION_PID, OPTION_DURATION, OPTION_SAMPLER };

struct profile_arguments {
	struct record_request record;
	struct profile_request profile;
};

static bool parse_sampler(const char *text, enum sampler *sampler)
{
	static const char *const names[] = {[SAMPLER_AUTO] = "auto",
					    [SAMPLER_EVENTS] = "events",
					    [SAMPLER_PRELOAD] = "preload",
					    [SAMPLER_PTRACE] = "ptrace"};

	for (*sampler = 0; *sampler < sizeof names / sizeof *names; ++*sampler)
		if (strcmp(text, names[*sampler]) == 0)
			return true;
	return false;
}

static bool parse_duration(const char *text, uint64_t *duration_ns)
{
	char *end;
	const double seconds = strtod(text, &end);

	if (*end || text[strspn(text, "0123456789.")] || !(seconds >= 0.001 && seconds <= LONGEST_DURATION))
		return false;
	*duration_ns = (uint64_t)(seconds * NS_PER_SECOND);
	return true;
}

static int take_option(struct record_request *record, int option, const char *value)
{
	struct profile_request *profile = &((struct profile_arguments *)record)->profile;
	const struct command *command = &profile_command;
	uint64_t pid = 0;

	if (option == OPTION_WALL)
		record->session.kind = RECORDING_WALL;
	if (option == OPTION_RATE && !parse_number(value, 1, HIGHEST_RATE, &profile->rate))
		return usage_error(command, "--rate takes a number from 1 to %d, not `%s`", HIGHEST_RATE, value);
	if (option == OPTION_DURATION && !parse_duration(value, &record->session.duration_ns))
		return usage_error(command, "--duration takes seconds, such as 30 or 0.5, not `%s`", value);
	if (option == OPTION_SAMPLER && !parse_sampler(value, &profile->sampler))
		return usage_error(command, "--sampler takes auto, events, preload or ptrace, not `%s`", value);
	if (option == OPTION_PID && (record->session.pid || !parse_number(value, 1, INT32_MAX, &pid)))
		return usage_error(command, "--pid takes one process id, not `%s`", value);
	if (pid)
		record->session.pid = (pid_t)pid;
	return STATUS_OK;
}

static int sample(struct record_request *record)
{
	struct profile_request *profile = &((struct profile_arguments *)record)->profile;

	if (record->session.pid && profile->sampler == SAMPLER_PRELOAD)
		return usage_error(&profile_command, "nothing can be preloaded into a process that is running");
	profile->depth = record->depth;
	return profile_run(&record->session, profile);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"pid", required_argument, NULL, OPTION_PID},
		{"duration", required_argument, NULL, OPTION_DURATION},
		{"wall", no_argument, NULL, OPTION_WALL},
		{"rate", required_argument, NULL, OPTION_RATE},
		{"sampler", required_argument, NULL, OPTION_SAMPLER},
		RECORD_OPTIONS,
		{0},
	};
	struct profile_arguments arguments = {.record = {
						      .command = &profile_command,
						      .options = options,
						      .take_option = take_option,
						      .record = sample,
						      .session.kind = RECORDING_CPU,
						      .depth = RECORDING_MAX_DEPTH,
					      }};

	return record_main(&arguments.record, argc, argv);
}

const struct command profile_command = {
	.name = "profile",
	.summary = "sample where the threads of a command or a running process spend their time",
	.help = "usage: fastunwind profile [OPTION...] -- COMMAND [ARGUMENT...]\n"
		"       fastunwind profile [OPTION...] --pid PID\n"
		"       fastunwind profile --snapshot PID\n"
		"\n"
		"Samples every thread of a process and of its children. It needs neither root nor frame pointers.\n"
		"\n"
		"  -o, --output FILE   where to write the recording (default: fastunwind-profile-PID.rec)\n"
		"  --pid PID           sample a process that is running, until it ends or Ctrl-C\n"
		"  --duration SECONDS  stop sampling after that time; the process runs on\n"
		"  --follow            go on until all descendants have ended, as for a daemon\n"
		"  --wall              sample by the wall clock, waits included (default: by CPU time)\n"
		"  --rate HZ           samples a second for each thread (default: 1000, at most 10000)\n"
		"  --depth N           keep the innermost N frames of each stack (default and limit: 4096)\n"
		"  --sampler KIND      events, preload or ptrace (default: auto, the first that works)\n"
		"  --snapshot PID      have a process that is being sampled write its recording so far\n"
		"\n"
		"Example:\n"
		"  fastunwind profile -o app.rec -- ./app input.txt\n"
		"  fastunwind report --format html -o app.html app.rec\n",
	.run = run,
};
