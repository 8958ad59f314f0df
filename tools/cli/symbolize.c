#include "cli/command.h"

#include "common/memory.h"
#include "common/message.h"
#include "common/output.h"
#include "common/text.h"
#include "symbolize/addresses.h"
#include "symbolize/filter.h"
#include "symbolize/line_reader.h"
#include "symbols/symbolizer.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE_MS = 1000, CHUNK_SIZE = 1 << 16 };
enum { OPTION_JSON = 256, OPTION_SYSROOT, OPTION_NAMES_ONLY, OPTION_NO_DEMANGLE };

/* Where input goes: one of the two. */
struct consumer {
	struct filter *filter;
	struct line_reader *lines;
};

static bool is_utf16(const char *data, ssize_t size)
{
	return size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
}

/* Output is flushed whenever the input has run dry: at once for a pipe, and seldom for a file. */
static bool pump(int fd, const char *name, const struct consumer *consumer)
{
	static char chunk[CHUNK_SIZE];
	struct pollfd input = {.fd = fd, .events = POLLIN};

	for (bool is_first = true; fflush(stdout) == 0;) {
		if (poll(&input, 1, PAUSE_MS) == 0) {
			if (consumer->filter)
				filter_pause(consumer->filter);
			fflush(stdout);
			poll(&input, 1, -1);
		}

		const ssize_t size = read(fd, chunk, sizeof chunk);

		if (size < 0 && (errno == EINTR || errno == EAGAIN))
			continue;
		if (size < 0)
			message("cannot read %s: %s", name, strerror(errno));
		if (size <= 0)
			return size == 0;
		if (is_first && is_utf16(chunk, size)) {
			message("%s is in UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`", name);
			return false;
		}
		if (is_first && size >= 4 && memcmp(chunk, "\177ELF", 4) == 0) {
			message("%s is an ELF file, not text; to look up addresses in it, give it with -e", name);
			return false;
		}
		is_first = false;
		if (consumer->filter)
			filter_feed(consumer->filter, chunk, (size_t)size);
		else
			line_reader_feed(consumer->lines, chunk, (size_t)size);
	}
	return false;
}

static bool filter_log(const struct printer *printer, const char *path)
{
	const bool is_stdin = strcmp(path, "-") == 0;
	const char *name = is_stdin ? "standard input" : path;
	const int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0) {
		message("cannot open %s: %s; give a log, or -e ELF before addresses", path, strerror(errno));
		return false;
	}

	struct filter *filter = filter_create(printer, name);
	const bool ok = pump(fd, name, &(struct consumer){.filter = filter});

	if (!is_stdin)
		close(fd);
	return filter_finish(filter) && ok;
}

static bool filter_logs(const struct printer *printer, char **paths)
{
	bool ok = *paths || filter_log(printer, "-");

	for (; *paths; paths++)
		ok = filter_log(printer, *paths) && ok;
	return ok;
}

static bool serve_addresses(struct address_server *server, char **arguments)
{
	if (!fuw_symbolizer_can_open(server->printer->symbolizer, server->module))
		return false;
	if (*arguments) {
		for (; *arguments; arguments++)
			answer_line(server, *arguments, strlen(*arguments), false);
		return !server->met_error;
	}

	struct line_reader lines = {.take = answer_line, .arg = server};

	server->line_number = 1;

	const bool ok = pump(STDIN_FILENO, "standard input", &(struct consumer){.lines = &lines});

	line_reader_finish(&lines);
	return ok && !server->met_error;
}

/* folders has room for every argument. */
static int run_with(int argc, char **argv, const char **folders)
{
	static const struct option options[] = {
		{"exe", required_argument, NULL, 'e'},
		{"return-addresses", no_argument, NULL, 'r'},
		{"debug-dir", required_argument, NULL, 'd'},
		{"sysroot", required_argument, NULL, OPTION_SYSROOT},
		{"json", no_argument, NULL, OPTION_JSON},
		{"names-only", no_argument, NULL, OPTION_NAMES_ONLY},
		{"no-demangle", no_argument, NULL, OPTION_NO_DEMANGLE},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct fuw_symbolizer_config config = {.debug_dirs = folders};
	struct printer printer = {.stream = stdout, .colour = wants_colour(stdout)};
	struct address_server server = {.printer = &printer, .flags = FUW_FRAME_INTERRUPTED};

	for (int option; (option = getopt_long(argc, argv, ":e:rd:h", options, NULL)) != -1;) {
		if ((option == 'd' || option == OPTION_SYSROOT) && !is_folder(optarg))
			return usage_error(&symbolize_command, "%s is not a folder", optarg);
		if (option == 'e')
			server.module = optarg;
		else if (option == 'r')
			server.flags = 0;
		else if (option == 'd')
			folders[config.debug_dir_count++] = optarg;
		else if (option == OPTION_SYSROOT)
			config.sysroot = optarg;
		else if (option == OPTION_JSON)
			printer.json = true;
		else if (option == OPTION_NAMES_ONLY)
			config.options |= FUW_SYMBOLIZER_NAMES_ONLY;
		else if (option == OPTION_NO_DEMANGLE)
			config.options |= FUW_SYMBOLIZER_NO_DEMANGLE;
		else
			return other_option(&symbolize_command, option, argv);
	}
	if (!server.flags && !server.module)
		return usage_error(&symbolize_command, "--return-addresses needs -e ELF");
	printer.symbolizer = open_symbolizer(&config);

	const bool ok = server.module ? serve_addresses(&server, argv + optind) : filter_logs(&printer, argv + optind);
	const bool ran_short = fuw_symbolizer_ran_short(printer.symbolizer);

	fuw_symbolizer_destroy(printer.symbolizer);
	return ok && !ran_short ? STATUS_OK : STATUS_FAILED;
}

static int run(int argc, char **argv)
{
	const char **folders = allocate((size_t)argc, sizeof *folders);
	const int status = run_with(argc, argv, folders);

	free(folders);
	return status;
}

const struct command symbolize_command = {
	.name = "symbolize",
	.summary = "turn raw traces and addresses into functions and source lines",
	.help = "usage: fastunwind symbolize [OPTION...] [LOG...]\n"
		"       fastunwind symbolize [OPTION...] -e ELF [ADDRESS...]\n\n"
		"Copies a log with its raw traces and backtrace_symbols() lines resolved, or answers\n"
		"hexadecimal addresses in one file. Without arguments it reads standard input.\n\n"
		"  -e, --exe ELF           the program, library or debug file that the addresses are in\n"
		"  -r, --return-addresses  look those addresses up one byte back\n"
		"  -d, --debug-dir DIR     also search DIR for modules and debug files; may be repeated\n"
		"      --sysroot DIR       look for absolute paths under DIR\n"
		"      --json              print one JSON object on each line\n"
		"      --names-only        read symbol tables alone: no lines or inlined calls\n"
		"      --no-demangle       print C++ and Rust names as they are stored\n\n"
		"Example:\n"
		"  ./app 2>&1 | fastunwind symbolize\n"
		"  fastunwind symbolize -e ./app 0x1164 11a9\n",
	.run = run,
};
