#include "run/run.h"

#include "common/message.h"
#include "common/text.h"
#include "launch/launch.h"
#include "run/listener.h"
#include "self/crash/cause.h"
#include "symbolize/filter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

struct run {
	const struct run_options *options;
	struct launch launch;
	bool command_has_reported;
};

/* Each report gets a new symbolizer, since a build under `run` may replace the files between two crashes. */
static void resolve(const struct run_options *options, FILE *stream, const char *report, size_t length)
{
	const struct printer printer = {.stream = stream,
					.symbolizer = open_symbolizer(NULL),
					.json = options->json,
					.colour = wants_colour(options->stream)};
	struct filter *filter = filter_create(&printer, "the crash report");

	filter_feed(filter, report, length);
	filter_finish(filter);
	fuw_symbolizer_destroy(printer.symbolizer);
}

static void write_whole(const struct run_options *options, const char *text, size_t length)
{
	if ((fwrite(text, 1, length, options->stream) == length && fflush(options->stream) == 0) || !options->path)
		return;
	message("cannot write to %s: %s; the report follows here", options->path, strerror(errno));
	fwrite(text, 1, length, stderr);
}

static void print_report(void *arg, pid_t pid, const char *report, size_t length)
{
	struct run *run = arg;
	char *text = NULL;
	size_t text_length = 0;
	/* Gathered first, so that the command's own output does not cut through it. */
	FILE *memory = run->options->raw ? NULL : open_memstream(&text, &text_length);

	run->command_has_reported |= pid == run->launch.pid;
	if (memory)
		resolve(run->options, memory, report, length);
	if (memory && fclose(memory) == 0)
		write_whole(run->options, text, text_length);
	else
		write_whole(run->options, report, length);
	free(text);
}

static void explain_missing_report(const struct run *run)
{
	const int status = run->launch.wait_status;

	if (run->launch.ended && WIFSIGNALED(status) && fatal_signal_index(WTERMSIG(status)) >= 0 &&
	    !run->command_has_reported)
		message("%s died of signal %d (%s), but no report came: see \"What cannot be reported\" in "
			"fastunwind-run(1), or use `fastunwind stack --core` on its core",
			run->launch.argv[0], WTERMSIG(status), strsignal(WTERMSIG(status)));
}

int run_and_report(char **argv, const struct run_options *options)
{
	struct run run = {.options = options, .launch = {.argv = argv}};
	struct listener listener = {.receive = print_report, .arg = &run};
	/* A command that cannot be watched still runs, and the programs that it starts may be. */
	const bool is_watched = launch_can_preload(&run.launch, "its crash will not be reported");

	if (launch_is_hopeless(&run.launch) || !launch_preload(&run.launch, "preload/crash/libfastunwind-crash.so") ||
	    !listener_open(&listener))
		return launch_finish(&run.launch);
	launch_setenv(&run.launch, CHANNEL_VARIABLE, listener.setting);
	if (launch_start(&run.launch))
		while (launch_wait(&run.launch, listener.fds, 1 + listener.count, -1))
			listener_serve(&listener);
	listener_close(&listener);
	if (is_watched)
		explain_missing_report(&run);
	return launch_finish(&run.launch);
}
