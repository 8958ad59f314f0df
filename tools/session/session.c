#include "session/session.h"

#include "common/message.h"
#include "common/output.h"
#include "common/status.h"
#include "common/text.h"
#include "core/base/sleep.h"
#include "recording/file.h"
#include "report/summary.h"
#include "report/suppress.h"
#include "session/service.h"
#include "target/frames.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Somebody who waits for a snapshot. */
struct asker {
	int connection; /* -1 for the interval */
	uint32_t wishes;
};

struct run {
	struct session *session;
	struct service service;
	struct recording recording;
	char *path;
	size_t joined_count;
	RECORDED(struct asker) askers;
	unsigned snapshots;
	int64_t next_snapshot_ns;
};

static uint32_t command_string(struct recording *recording, char *const *argv)
{
	struct text_buffer buffer;
	FILE *stream = text_buffer_open(&buffer);

	for (char *const *word = argv; *word; word++) {
		fputs(word == argv ? "" : " ", stream);
		print_shell_word(stream, *word);
	}

	char *text = text_buffer_close(&buffer);
	const uint32_t string = recording_string(recording, text);

	free(text);
	return string;
}

/* Found out before the command runs, and without leaving it a file to see. A pipe must be opened only once. */
static bool can_write(const char *path)
{
	struct output output;
	struct stat status;

	if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
		return true;
	if (!output_open(&output, path))
		return false;
	output_abandon(&output);
	return true;
}

static bool write_file(const struct recording *recording, const char *path)
{
	struct output output;

	if (!output_open(&output, path))
		return false;
	if (recording_write(recording, output.stream))
		return output_commit(&output);
	message("%s would be larger than 2 GiB; record a shorter run, or fewer frames with --depth", path);
	output_abandon(&output);
	return false;
}

static void note_running(const struct run *run)
{
	const struct session *const session = run->session;
	const size_t running = session->left_running;
	const bool has_outlived = run->service.launch.ended && !session->follow;

	if (running)
		recording_note(session->recording, "%zu process%s still running, and recorded only up to this point%s",
			       running, running == 1 ? " was" : "es were",
			       has_outlived ? "; if the command became a daemon, add --follow" : "");
}

static void complete_recording(struct run *run)
{
	struct session *session = run->session;
	struct recording *recording = &run->recording;

	recording->elapsed_ns = (uint64_t)(monotonic_ns() - session->start_ns);
	recording->is_snapshot = session->is_snapshot;
	if (run->service.launch.ended) {
		recording->user_ns = run->service.launch.user_ns;
		recording->kernel_ns = run->service.launch.kernel_ns;
	}
	session->left_running = service_finish(&run->service);
	session->untraced = run->service.untraced.count;
	note_running(run);
	if (session->library && !run->joined_count)
		recording_note(recording, "no process was traced: the command did not load our library, or could not "
					  "reach this process from its sandbox");
	if (session->complete)
		session->complete(session->arg, recording);
	launch_use_folder(&run->service.launch, true);
	catalog_name_frames(session->catalog);
	if (session->suppressions)
		suppressions_apply(session->suppressions, recording);
	session->totals = recording_totals(recording);
}

/* A copy of this process does the work, so that the command is still served and our own state stays as it is. */
static void write_snapshot(struct run *run, struct asker asker)
{
	struct session *const session = run->session;

	run->snapshots++;
	service_serve(&run->service);
	session->snapshot_wishes = asker.wishes;
	if (session->before_snapshot)
		session->before_snapshot(session->arg);
	if (launch_fork_aside(&run->service.launch) == 0) {
		char *const path = format_string("%s.%u", run->path, run->snapshots);

		session->is_snapshot = true;
		complete_recording(run);

		const char *const written = write_file(&run->recording, path) ? realpath(path, NULL) : NULL;

		if (written)
			send(asker.connection, written, strlen(written), MSG_NOSIGNAL);
		_exit(STATUS_OK);
	}
	if (asker.connection >= 0)
		close(asker.connection);
}

/* One is written at a time. The end of its writer wakes us for the next. */
static void serve_snapshots(struct run *run)
{
	const int64_t interval_ns = (int64_t)run->session->snapshot_interval_ns;

	if (launch_is_busy_aside(&run->service.launch))
		return;
	if (run->askers.count) {
		const struct asker asker = run->askers.at[0];

		memmove(run->askers.at, run->askers.at + 1, --run->askers.count * sizeof asker);
		write_snapshot(run, asker);
	} else if (interval_ns && monotonic_ns() >= run->next_snapshot_ns) {
		run->next_snapshot_ns += ((monotonic_ns() - run->next_snapshot_ns) / interval_ns + 1) * interval_ns;
		write_snapshot(run, (struct asker){.connection = -1});
	}
}

static void answer(void *arg, struct received *received)
{
	struct run *const run = arg;

	if (received->request.kind == REQUEST_RECORDING)
		APPEND(run->askers,
		       (struct asker){server_take_connection(&run->service.server), received->request.number});
}

static void joined(void *arg, struct traced *traced)
{
	struct run *const run = arg;
	const struct session *const session = run->session;

	run->joined_count++;
	if (!session->makes_own_processes)
		traced->process = recording_add_process(&run->recording, (uint32_t)traced->pid, traced->command);
	if (session->joined)
		session->joined(session->arg, traced);
}

static void ended(void *arg, struct traced *traced)
{
	const struct session *const session = ((const struct run *)arg)->session;

	if (session->ended)
		session->ended(session->arg, traced);
}

static void collect(void *arg, struct traced *traced)
{
	struct run *const run = arg;

	if (!run->session->makes_own_processes && traced->family->program)
		run->recording.processes.at[traced->process].program = module_file_record(traced->family->program);
	if (run->session->collect)
		run->session->collect(run->session->arg, &run->recording, traced);
}

void session_visit(struct session *session, void (*visit)(void *arg, struct traced *traced), void *arg)
{
	struct service *const service = session->service;

	service_sweep(service);
	for (size_t i = 0; i < service->processes.count; i++) {
		service_look_at(service, service->processes.at[i]);
		visit(arg, service->processes.at[i]);
	}
}

bool session_can_preload(char *const *argv)
{
	return launch_obstacle(argv) == OBSTACLE_NONE;
}

static bool start(struct run *run)
{
	struct session *const session = run->session;
	struct service *const service = &run->service;
	const bool is_heap = session->kind == RECORDING_HEAP;
	const char *const output = session->output ? session->output : "fastunwind.rec";
	struct timespec now;

	if ((session->library && !launch_can_preload(&service->launch, is_heap ? "its allocations cannot be traced"
									       : "it cannot be sampled")) ||
	    !service_open(service) || !can_write(output))
		return false;
	clock_gettime(CLOCK_REALTIME, &now);
	run->recording.start_ns = (uint64_t)(now.tv_sec * NS_PER_SECOND + now.tv_nsec);
	session->common = service->common;
	session->start_ns = monotonic_ns();
	run->next_snapshot_ns = session->start_ns + (int64_t)session->snapshot_interval_ns;
	if (session->argv ? !service_start(service, session->library, SESSION_VARIABLE, output)
			  : session->attach && !session->attach(session->arg, session->pid))
		return false;
	run->path = session->output ? format_string("%s", session->output)
				    : format_string("fastunwind-%s-%d.rec", is_heap ? "heap" : "profile",
						    session->argv ? service->launch.pid : session->pid);
	return true;
}

/* The shorter of a timeout, of which -1 is none, and the time that is left until a deadline. */
static int timeout_by(int timeout_ms, int64_t deadline_ns)
{
	const int64_t left_ms = (deadline_ns - monotonic_ns() + NS_PER_MS - 1) / NS_PER_MS;
	const int limit_ms = timeout_ms < 0 ? INT_MAX : timeout_ms;

	return left_ms < 0 ? 0 : left_ms < limit_ms ? (int)left_ms : limit_ms;
}

static void record(struct run *run)
{
	struct session *const session = run->session;
	const int64_t end_ns = session->start_ns + (int64_t)session->duration_ns;
	int timeout_ms = 0;

	while (timeout_ms != SESSION_DONE && (!session->duration_ns || monotonic_ns() < end_ns)) {
		serve_snapshots(run);
		if (session->duration_ns)
			timeout_ms = timeout_by(timeout_ms, end_ns);
		if (session->snapshot_interval_ns && !launch_is_busy_aside(&run->service.launch))
			timeout_ms = timeout_by(timeout_ms, run->next_snapshot_ns);
		if (!service_wait(&run->service, session->source_fd > 0 ? session->source_fd : -1, timeout_ms))
			break;
		timeout_ms = session->serve ? session->serve(session->arg) : -1;
	}
	service_serve(&run->service);
	if (session->serve)
		session->serve(session->arg);
}

static bool finish(struct run *run)
{
	struct launch *const launch = &run->service.launch;

	complete_recording(run);

	const bool written = write_file(&run->recording, run->path);

	print_ending(&run->recording, written ? run->path : NULL);
	/* A command may outlast the duration. */
	while (launch->argv && !launch->ended && launch_wait(launch, NULL, 0, -1))
		continue;
	return written;
}

int session_run(struct session *session)
{
	struct run run = {.session = session};
	struct service *const service = &run.service;

	if (session->library && getenv(SESSION_VARIABLE)) {
		message("%s is already being recorded, and recordings do not nest; use one tool at a time",
			session->argv[0]);
		return STATUS_FAILED;
	}
	recording_init(&run.recording, session->kind);
	run.recording.period_ns = session->period_ns;
	if (session->argv)
		run.recording.command = command_string(&run.recording, session->argv);
	session->recording = &run.recording;
	session->catalog = catalog_open(&(struct catalog_config){.recording = &run.recording});
	session->service = service;
	*service = (struct service){
		.launch = {session->argv, session->attach, .arg = session->arg, .follows = session->follow},
		.untraced.recording = &run.recording,
		.catalog = session->catalog,
		.compiles_tables = true,
		.joined = joined,
		.ended = ended,
		.collect = collect,
		.answer = answer,
		.arg = &run,
		.held_thread = &session->held_thread,
	};

	const bool has_started = start(&run);

	if (has_started)
		record(&run);

	const bool written = has_started && finish(&run);

	server_close(&service->server);
	while (run.askers.count)
		close(run.askers.at[--run.askers.count].connection);
	catalog_close(session->catalog);
	recording_free(&run.recording);
	free(run.askers.at);
	free(run.path);
	session->recording = NULL;
	session->catalog = NULL;
	session->service = NULL;

	const int status = launch_finish(&service->launch);

	if (session->argv && status != STATUS_OK)
		return status;
	return written ? STATUS_OK : STATUS_FAILED;
}
