#include "cli/command.h"

#include "common/message.h"
#include "run/run.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

static int run(int argc, char **argv)
{
	static const struct option known[] = {
		{"output", required_argument, NULL, 'o'},
		{"raw", no_argument, NULL, 'r'},
		{"json", no_argument, NULL, 'j'},
		{"threads", no_argument, NULL, 't'},
		{"full-names", no_argument, NULL, 'f'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct run_options options = {.stream = stderr};

	for (int option; (option = getopt_long(argc, argv, "+:o:h", known, NULL)) != -1;) {
		if (option == 'o')
			options.path = optarg;
		else if (option == 'r')
			options.raw = true;
		else if (option == 'j')
			options.json = true;
		else if (option == 't')
			options.threads = true;
		else if (option == 'f')
			options.full_names = true;
		else
			return other_option(&run_command, option, argv);
	}
	if (optind == argc)
		return usage_error(&run_command, "no command to run");
	if (options.raw && options.json)
		return usage_error(&run_command, "give --raw or --json, not both");
	if (options.path && (options.stream = fopen(options.path, "ae")) == NULL) {
		message("cannot write to %s: %s; give -o another file", options.path, strerror(errno));
		return STATUS_FAILED;
	}

	const int status = run_and_report(argv + optind, &options);

	if (options.path)
		fclose(options.stream);
	return status;
}

const struct command run_command = {
	.name = "run",
	.summary = "run a program and report its crash",
	.help = "usage: fastunwind run [OPTION...] [--] COMMAND [ARGUMENT...]\n"
		"\n"
		"Runs COMMAND. If it or a process that it starts dies of SIGSEGV, SIGBUS, SIGILL,\n"
		"SIGFPE, SIGTRAP or SIGABRT, prints the cause, the stack, the registers and any\n"
		"uncaught exception on standard error. Ends as COMMAND did.\n"
		"\n"
		"  -o, --output FILE  append reports to FILE instead\n"
		"      --threads      show the other threads too, grouped by stack\n"
		"      --full-names   do not shorten C++ names\n"
		"      --raw          leave them for `fastunwind symbolize` to resolve\n"
		"      --json         print each as one line of JSON\n"
		"\n"
		"Example:\n"
		"  fastunwind run -- ./app --port 8080\n",
	.run = run,
};
