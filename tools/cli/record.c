#include "cli/record.h"

#include "common/number.h"
#include "common/output.h"

#include <string.h>

int record_main(struct record_request *request, int argc, char **argv)
{
	const struct command *const command = request->command;
	uint64_t asked = 0;
	int option_count = 0;

	for (int option; (option = getopt_long(argc, argv, "+:o:h", request->options, NULL)) != -1; option_count++) {
		if (option == 'o') {
			request->session.output = optarg;
		} else if (option == OPTION_DEPTH) {
			if (!parse_number(optarg, 1, RECORDING_MAX_DEPTH, &request->depth))
				return usage_error(command, "--depth takes a number from 1 to %d, not `%s`",
						   RECORDING_MAX_DEPTH, optarg);
		} else if (option == OPTION_SNAPSHOT) {
			if (!parse_number(optarg, 1, INT32_MAX, &asked))
				return usage_error(command, "--snapshot takes a process id, not `%s`", optarg);
		} else if (option == OPTION_FOLLOW) {
			request->session.follow = true;
		} else if (option >= FIRST_OWN_OPTION) {
			const int status = request->take_option(request, option, optarg);

			if (status != STATUS_OK)
				return status;
		} else {
			return other_option(command, option, argv);
		}
	}
	if (asked && request->ask && optind == argc)
		return request->ask(request, (pid_t)asked);
	if (asked && (option_count > 1 || optind < argc))
		return usage_error(command, "--snapshot takes no command and no other option");
	if (asked)
		return session_ask((pid_t)asked);
	if (request->session.pid && optind < argc)
		return usage_error(command, "give a process or a command, not both");
	if (request->session.pid)
		return request->record(request);
	if (optind == argc)
		return usage_error(command, "name the command to run");
	if (request->session.output && strchr(argv[optind], '/') &&
	    would_replace(request->session.output, argv[optind]))
		return usage_error(command, "the recording would replace the program %s", argv[optind]);
	request->session.argv = argv + optind;
	return request->record(request);
}
