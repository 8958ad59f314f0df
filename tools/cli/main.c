#include "cli/command.h"

#include "common/message.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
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

static bool starts_group(const char *word, int letter)
{
	return word && word[0] == '-' && word[1] != '-' && strchr(word + 1, letter);
}

int other_option(const struct command *command, int option, char **argv)
{
	if (option == 'h') {
		fputs(command->help, stdout);
		return STATUS_OK;
	}
	if (option == ':')
		return usage_error(command, "%s needs a value", argv[optind - 1]);

	/* In the middle of a group such as -xy, this is the word before the group. */
	const char *const word = argv[optind - 1];
	const int name_length = (int)strcspn(word, "=");

	if (!optopt)
		return usage_error(command, "unknown or ambiguous option %.*s", name_length, word);
	if (strncmp(word, "--", 2) == 0 && word[name_length] && !starts_group(argv[optind], optopt))
		return usage_error(command, "%.*s takes no value", name_length, word);
	return usage_error(command, "unknown option -%c", optopt);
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

static int run_named(int argc, char **argv)
{
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		if (strcmp(argv[0], commands[i]->name) == 0)
			return commands[i]->run(argc, argv);
	message("%s is not a command; see `fastunwind --help`", argv[0]);
	return STATUS_USAGE;
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (argc > 2 && strcmp(argv[1], "help") == 0)
		return run_named(2, (char *[]){argv[2], (char[]){"--help"}, NULL});
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
		print_help(stdout);
		return STATUS_OK;
	}
	if (strcmp(argv[1], "--version") == 0) {
		puts("fastunwind " PACKAGE_VERSION);
		return STATUS_OK;
	}
	return run_named(argc - 1, argv + 1);
}

static void do_nothing(int signo)
{
	(void)signo;
}

/* A file size limit is then reported like a full disk. Unlike SIG_IGN, a handler is not passed on to a command. */
static void survive_size_limit(void)
{
	struct sigaction old;

	if (sigaction(SIGXFSZ, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
		sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
}

int main(int argc, char **argv)
{
	survive_size_limit();

	const int status = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		message("cannot write to standard output: %s", strerror(errno));
		return status ? status : STATUS_FAILED;
	}
	return status;
}
