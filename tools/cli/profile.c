#include "cli/command.h"

#include "base/sleep.h"
#include "common/number.h"
#include "profile/area.h"
#include "profile/profile.h"

#include <getopt.h>

enum { DEFAULT_RATE = 1000, HIGHEST_RATE = NS_PER_SECOND / SHORTEST_PERIOD_NS };

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{"output", required_argument, NULL, 'o'},
		{"wall", no_argument, NULL, 'w'},
		{"rate", required_argument, NULL, 'r'},
		{"depth", required_argument, NULL, 'd'},
		{"snapshot", required_argument, NULL, 's'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct session session = {.kind = RECORDING_CPU};
	uint64_t rate = DEFAULT_RATE, depth = RECORDING_MAX_DEPTH, asked = 0;
	int option_count = 0;

	for (int option; (option = getopt_long(argc, argv, "+:o:h", options, NULL)) != -1; option_count++) {
		switch (option) {
		case 'o':
			session.output = optarg;
			break;
		case 'w':
			session.kind = RECORDING_WALL;
			break;
		case 'r':
			if (!parse_number(optarg, 1, HIGHEST_RATE, &rate))
				return usage_error(&profile_command, "--rate takes a number from 1 to %d, not `%s`",
						   HIGHEST_RATE, optarg);
			break;
		case 'd':
			if (!parse_number(optarg, 1, RECORDING_MAX_DEPTH, &depth))
				return usage_error(&profile_command, "--depth takes a number from 1 to %d, not `%s`",
						   RECORDING_MAX_DEPTH, optarg);
			break;
		case 's':
			if (!parse_number(optarg, 1, INT32_MAX, &asked))
				return usage_error(&profile_command, "--snapshot takes a process id, not `%s`", optarg);
			break;
		default:
			return other_option(&profile_command, option, argv);
		}
	}
	if (asked && (option_count > 1 || optind < argc))
		return usage_error(&profile_command, "--snapshot takes no command and no other option");
	if (asked)
		return session_ask((pid_t)asked);
	if (optind == argc)
		return usage_error(&profile_command, "name the command to sample");
	session.argv = argv + optind;
	session.period_ns = (uint64_t)NS_PER_SECOND / rate;
	return profile_run(&session, depth);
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
