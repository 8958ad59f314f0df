/* The commands of the fastunwind program. */
#ifndef FUW_CLI_COMMAND_H
#define FUW_CLI_COMMAND_H

#include "common/status.h"

struct command {
	const char *name;
	const char *summary;
	const char *help; /* for --help: usage, options and an example */
	/* argv[0] is the command's name, so getopt_long() can read the rest. Gives the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct command compile_command, verify_command, dump_command, link_command, symbolize_command, run_command,
	stack_command, heap_command, profile_command, report_command;

/* Says what is wrong with the arguments and where the help is. Gives STATUS_USAGE. */
int usage_error(const struct command *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For what getopt_long() gave that the command does not handle, 'h' included. Start the option string with ':'. */
int other_option(const struct command *command, int option, char **argv);

#endif
