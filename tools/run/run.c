#include "run/run.h"

#include "common/message.h"
#include "common/text.h"
#include "run/show.h"
#include "self/crash/cause.h"
#include "session/service.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct watched_run {
	const struct run_options *options;
	struct service service;
	RECORDED(struct crash) crashes; /* not yet printed */
	bool command_has_reported;
};

/* The slow part, naming the frames, is left for later, since the process and perhaps others are waiting. */
static void answer(void *arg, struct received *received)
{
	struct watched_run *const run = arg;
	struct crash crash = {.pid = received->pid};

	if (received->request.kind != REQUEST_CRASH || received->text_size != sizeof crash.facts)
		return;

	const int connection = server_take_connection(&run->service.server);

	memcpy(&crash.facts, received->text, sizeof crash.facts);
	crash_receive(&crash, connection);
	if (run->options->threads)
		crash_survey_threads(&crash, run->service.catalog, received->request.thread);
	if (!run->options->raw)
		crash_examine(&crash, run->service.catalog);
	close(connection);
	run->command_has_reported |= crash.pid == run->service.launch.pid;
	APPEND(run->crashes, crash);
}

static void warn_anew(void *catalog, const char *text)
{
	if (!catalog_has_warned_of(catalog, text))
		message("%s", text);
}

/* Each report gets a new symbolizer, since a build under `run` may replace the files between two crashes. */
static void resolve(const struct watched_run *run, FILE *stream, const struct crash *crash)
{
	const struct fuw_symbolizer_config config = {.warn = warn_anew, .warn_arg = run->service.catalog};
	const struct printer printer = {.stream = stream,
					.symbolizer = open_symbolizer(&config),
					.json = run->options->json,
					.colour = wants_colour(run->options->stream),
					.short_names = !run->options->full_names && !run->options->json};

	show_crash(&printer, crash);
	fuw_symbolizer_destroy(printer.symbolizer);
}

static void write_whole(const struct run_options *options, const char *text, size_t length)
{
	if ((fwrite(text, 1, length, options->stream) == length && fflush(options->stream) == 0) || !options->path)
		return;
	message("cannot write to %s: %s; the report follows here", options->path, strerror(errno));
	fwrite(text, 1, length, stderr);
}

/* Each is gathered first, so that the command's own output does not cut through it. */
static void print_crashes(struct watched_run *run)
{
	for (size_t i = 0; i < run->crashes.count; i++) {
		struct text_buffer buffer;
		FILE *const stream = text_buffer_open(&buffer);

		launch_use_folder(&run->service.launch, true);
		if (run->options->raw)
			show_raw_crash(stream, &run->crashes.at[i]);
		else
			resolve(run, stream, &run->crashes.at[i]);
		launch_use_folder(&run->service.launch, false);

		char *const text = text_buffer_close(&buffer);

		write_whole(run->options, text, strlen(text));
		free(text);
		crash_free(&run->crashes.at[i]);
		service_serve(&run->service);
	}
	run->crashes.count = 0;
}

static void explain_missing_report(const struct watched_run *run)
{
	const struct launch *const launch = &run->service.launch;
	const int status = launch->wait_status;

	if (launch->ended && WIFSIGNALED(status) && fatal_signal_index(WTERMSIG(status)) >= 0 &&
	    !run->command_has_reported)
		message("%s died of signal %d (%s), but no report came: see \"What cannot be reported\" in "
			"fastunwind-run(1), or use `fastunwind stack --core` on its core",
			launch->argv[0], WTERMSIG(status), strsignal(WTERMSIG(status)));
}

static void watch(struct watched_run *run)
{
	while (service_wait(&run->service, -1, -1))
		print_crashes(run);
	/* Later processes are refused, and so write to their standard error. Those in the queue are still served. */
	server_stop_listening(&run->service.server);
	service_serve(&run->service);
	print_crashes(run);
}

int run_and_report(char **argv, const struct run_options *options)
{
	struct watched_run run = {.options = options, .service = {.launch.argv = argv, .answer = answer, .arg = &run}};
	struct service *const service = &run.service;
	/* A command that cannot be watched still runs, and the programs that it starts may be. */
	const bool is_watched = launch_can_preload(&service->launch, "its crash will not be reported");

	if (launch_is_hopeless(&service->launch) || !service_open(service))
		return launch_finish(&service->launch);

	const bool gets_helper = is_watched || !obstacle_upsets_loader(launch_obstacle(argv));

	service->catalog = catalog_open(&(struct catalog_config){0});
	if (service_start(service, gets_helper ? "preload/crash/libfastunwind-crash.so" : NULL, RUN_VARIABLE, NULL))
		watch(&run);
	service_finish(service);
	if (is_watched)
		explain_missing_report(&run);
	catalog_close(service->catalog);
	free(run.crashes.at);
	return launch_finish(&service->launch);
}
