#include "tables/link/link.h"
#include "cli/command.h"

#include <getopt.h>
#include <stddef.h>

static int run_link(int argc, char **argv)
{
	static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
	const int option = getopt_long(argc, argv, "+:h", options, NULL);

	if (option != -1)
		return other_option(&link_command, option, argv);
	if (optind == argc)
		return usage_error(&link_command, "no link command was given");
	return link_with_table(argv + optind);
}

const struct command link_command = {
	.name = "link",
	.summary = "run a link command, and leave the table inside its output",
	.help = "usage: fastunwind link -- CC ARGUMENT...\n"
		"\n"
		"Runs the link command, and leaves the executable or shared library with its table inside.\n"
		"A command that does not link runs unchanged, so this can stand in for the compiler.\n"
		"\n"
		"Examples:\n"
		"  fastunwind link -- gcc -o app main.o work.o\n"
		"  make CC=\"fastunwind link -- gcc\"\n",
	.run = run_link,
};
