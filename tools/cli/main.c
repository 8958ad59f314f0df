#include "cli/command.h"

#include "common/message.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
	&compile_command, &verify_command, &dump_command, &link_command,    &symbolize_command,
	&run_command,	  &stack_command,  &heap_command, &profile_command, &report_command,
};
enum { COMMAND_COUNT = sizeof commands / sizeof(const struct command *) };

int usage_error(const struct command *command, const char *format, ...)
{
	char cause[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof cause, format, arguments);
	va_end(arguments);
	message("%s; see `fastunwind %s --help`", cause, command->name);
	return STATUS_USAGE;
}

int other_option(const struct command *command, int option, char **argv)
{
	if (option == 'h') {
		fputs(command->help, stdout);
		return STATUS_OK;
	}
	if (option == ':')
		return usage_error(command, "%s needs a value", argv[optind - 1]);
	if (optopt)
		return usage_error(command, "unknown option -%c", optopt);
	return usage_error(command, "unknown option %s", argv[optind - 1]);
}

static void print_help(FILE *stream)
{
	fputs("usage: fastunwind COMMAND [ARGUMENT...]\n\n", stream);
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n`fastunwind COMMAND --help` describes a command; `fastunwind --version` prints the version.\n"
	      "\nExample:\n"
	      "  fastunwind compile --deps --dir tables ./app\n"
	      "  FASTUNWIND_PATH=tables ./app\n",
	      stream);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
		print_help(stdout);
		return STATUS_OK;
	}
	if (strcmp(argv[1], "--version") == 0) {
		puts("fastunwind " PACKAGE_VERSION);
		return STATUS_OK;
	}
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		if (strcmp(argv[1], commands[i]->name) == 0)
			return commands[i]->run(argc - 1, argv + 1);
	message("%s is not a command; see `fastunwind --help`", argv[1]);
	return STATUS_USAGE;
}

int main(int argc, char **argv)
{
	const int status = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		message("cannot write to standard output: %s", strerror(errno));
		return status ? status : STATUS_FAILED;
	}
	return status;
}
