#include "cli/command.h"

#include "common/memory.h"
#include "common/message.h"
#include "common/number.h"
#include "common/output.h"
#include "common/text.h"
#include "stack/core.h"
#include "stack/descendants.h"
#include "stack/show.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	OPTION_CORE = 256,
	OPTION_EXE,
	OPTION_CHILDREN,
	OPTION_JSON,
	OPTION_RAW,
	OPTION_SYSROOT,
	OPTION_NAMES_ONLY,
	OPTION_NO_DEMANGLE
};

struct stack_options {
	const char *core, *program, *sysroot;
	pid_t pid;
	const char **folders; /* with room for every argument */
	size_t folder_count;
	bool json, raw, takes_children;
	uint64_t symbolizer_options;
};

/* The survey has warned of each module whose file is lost. */
static void warn_anew(void *catalog, const char *text)
{
	if (!catalog_has_warned_of(catalog, text))
		message("%s", text);
}

static void show_resolved(const struct stack_options *request, struct catalog *catalog, const struct survey_list *list)
{
	const struct fuw_symbolizer_config config = {.debug_dirs = request->folders,
						     .debug_dir_count = request->folder_count,
						     .sysroot = request->sysroot,
						     .warn = warn_anew,
						     .warn_arg = catalog,
						     .options = request->symbolizer_options};
	const struct printer printer = {.stream = stdout,
					.symbolizer = open_symbolizer(&config),
					.json = request->json,
					.colour = wants_colour(stdout)};

	catalog_share_server_state(catalog, printer.symbolizer);
	for (size_t i = 0; i < list->count; i++) {
		fputs(i && !request->json ? "\n" : "", stdout);
		show_survey(&printer, &list->surveys[i]);
	}
	fuw_symbolizer_destroy(printer.symbolizer);
}

static int serve(const struct stack_options *request)
{
	const struct catalog_config config = {
		.sysroot = request->sysroot,
		.folders = request->folders,
		.folder_count = request->folder_count,
		.advice = request->core ? "give the right file with --exe, --sysroot or --debug-dir"
					: "give the right file with --debug-dir",
		.keeps_mangled_names = request->symbolizer_options & FUW_SYMBOLIZER_NO_DEMANGLE,
		.fetches_modules = request->core != NULL,
		.is_brief = true};
	struct catalog *catalog = request->core ? NULL : catalog_open(&config);
	const struct core_request core = {request->core, request->program, &config, &catalog};
	struct survey_list list = {0};
	int error = 0;

	if (request->core) {
		list.surveys = allocate(1, sizeof *list.surveys);
		list.count = survey_core(list.surveys, &core);
		if (!list.count)
			survey_free(list.surveys);
	} else {
		survey_processes(&list, request->pid, request->takes_children, catalog);
	}
	for (size_t i = 0; request->raw && i < list.count && !error; i++)
		error = write_raw_survey(STDOUT_FILENO, &list.surveys[i]);
	if (error)
		message("cannot write to standard output: %s", strerror(-error));
	if (list.count && !request->raw)
		show_resolved(request, catalog, &list);

	const bool ok = list.count && !list.lacks_any && !error;

	survey_list_free(&list);
	catalog_close(catalog);
	return ok ? STATUS_OK : STATUS_FAILED;
}

static int check_and_serve(struct stack_options *request, char **operands, int count)
{
	uint64_t pid = 0;

	if (count != (request->core ? 0 : 1))
		return usage_error(&stack_command, "give one process id, or --core FILE");
	if (!request->core && !parse_number(*operands, 1, INT32_MAX, &pid))
		return usage_error(&stack_command, "%s is not a process id%s", *operands,
				   access(*operands, F_OK) == 0 ? "; give a core file with --core" : "");
	if (request->json && request->raw)
		return usage_error(&stack_command, "--json and --raw exclude each other");
	if ((request->sysroot || request->program) && !request->core)
		return usage_error(&stack_command, "%s needs --core; a process's own files are found without it",
				   request->sysroot ? "--sysroot" : "--exe");
	if (request->takes_children && request->core)
		return usage_error(&stack_command, "--children needs a process id; a core holds one process");
	request->pid = (pid_t)pid;
	return serve(request);
}

static int run_with(int argc, char **argv, const char **folders)
{
	static const struct option options[] = {
		{"core", required_argument, NULL, OPTION_CORE},
		{"exe", required_argument, NULL, OPTION_EXE},
		{"children", no_argument, NULL, OPTION_CHILDREN},
		{"debug-dir", required_argument, NULL, 'd'},
		{"sysroot", required_argument, NULL, OPTION_SYSROOT},
		{"json", no_argument, NULL, OPTION_JSON},
		{"raw", no_argument, NULL, OPTION_RAW},
		{"names-only", no_argument, NULL, OPTION_NAMES_ONLY},
		{"no-demangle", no_argument, NULL, OPTION_NO_DEMANGLE},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct stack_options request = {.folders = folders};

	for (int option; (option = getopt_long(argc, argv, ":d:h", options, NULL)) != -1;) {
		if ((option == 'd' || option == OPTION_SYSROOT) && !is_folder(optarg))
			return usage_error(&stack_command, "%s is not a folder", optarg);
		if (option == OPTION_CORE)
			request.core = optarg;
		else if (option == OPTION_EXE)
			request.program = optarg;
		else if (option == OPTION_CHILDREN)
			request.takes_children = true;
		else if (option == 'd')
			folders[request.folder_count++] = optarg;
		else if (option == OPTION_SYSROOT)
			request.sysroot = optarg;
		else if (option == OPTION_JSON)
			request.json = true;
		else if (option == OPTION_RAW)
			request.raw = true;
		else if (option == OPTION_NAMES_ONLY)
			request.symbolizer_options |= FUW_SYMBOLIZER_NAMES_ONLY;
		else if (option == OPTION_NO_DEMANGLE)
			request.symbolizer_options |= FUW_SYMBOLIZER_NO_DEMANGLE;
		else
			return other_option(&stack_command, option, argv);
	}
	return check_and_serve(&request, argv + optind, argc - optind);
}

static int run(int argc, char **argv)
{
	const char **folders = allocate((size_t)argc, sizeof *folders);
	const int status = run_with(argc, argv, folders);

	free(folders);
	return status;
}

const struct command stack_command = {
	.name = "stack",
	.summary = "print the stacks of a running process or a core file",
	.help = "usage: fastunwind stack [OPTION...] PID\n"
		"       fastunwind stack [OPTION...] --core FILE\n\n"
		"Prints every thread's name, state and stack. Threads with identical stacks are grouped.\n"
		"A thread that waits for a mutex is shown with its owner, and deadlocks are named.\n"
		"A process is paused one thread at a time, and runs on afterwards.\n\n"
		"      --children       also show the process's descendants\n"
		"      --core FILE      read a core of the kernel or gcore, compressed or not; - is standard input\n"
		"      --exe FILE       the core's program, if it is no longer at its path\n"
		"      --sysroot DIR    look for the core's files under DIR\n"
		"  -d, --debug-dir DIR  also search DIR for modules and debug files; may be repeated\n"
		"      --json           print one JSON object for each process\n"
		"      --raw            print raw traces, for `fastunwind symbolize`\n"
		"      --names-only     read symbol tables alone: no lines or inlined calls\n"
		"      --no-demangle    print C++ and Rust names as they are stored\n\n"
		"Example:\n"
		"  fastunwind stack \"$(pidof -s app)\"\n"
		"  fastunwind stack --core core --sysroot ./image\n",
	.run = run,
};
