/* The arguments that the commands which make a recording, heap and profile, have in common. */
#ifndef FUW_CLI_RECORD_H
#define FUW_CLI_RECORD_H

#include "cli/command.h"
#include "session/session.h"

#include <getopt.h>

enum { OPTION_DEPTH = 256, OPTION_SNAPSHOT, OPTION_FOLLOW, FIRST_OWN_OPTION };

/* For a command's table of options. */
/* clang-format off */
#define RECORD_OPTIONS                                          \
	{"output", required_argument, NULL, 'o'},               \
	{"depth", required_argument, NULL, OPTION_DEPTH},       \
	{"snapshot", required_argument, NULL, OPTION_SNAPSHOT}, \
	{"follow", no_argument, NULL, OPTION_FOLLOW},           \
	{"help", no_argument, NULL, 'h'}
/* clang-format on */

struct record_request {
	const struct command *command;
	const struct option *options;
	/* Takes one of the command's own options. Gives STATUS_OK, or the status to exit with. */
	int (*take_option)(struct record_request *request, int option, const char *value);
	/* Records session.argv, or session.pid if an option set that, and gives the status to exit with. */
	int (*record)(struct record_request *request);
	/* Optional. Asks for a snapshot in place of session_ask(), and lets other options go with --snapshot. */
	int (*ask)(struct record_request *request, pid_t pid);
	struct session session;
	uint64_t depth;
};

/* Reads the arguments, then records the command or asks for a snapshot. Gives the status to exit with. */
int record_main(struct record_request *request, int argc, char **argv);

#endif
