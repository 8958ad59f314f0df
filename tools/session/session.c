#include "session/session.h"

#include "common/message.h"
#include "common/output.h"
#include "common/status.h"
#include "common/text.h"
#include "core/base/sleep.h"
#include "launch/launch.h"
#include "recording/file.h"
#include "report/summary.h"
#include "report/suppress.h"
#include "session/modules.h"
#include "session/server.h"
#include "session/traced.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SWEEP_BATCH = 16 };

struct run {
	struct session *session;
	struct launch launch;
	struct server server;
	struct tracees tracees;
	struct module_files files;
	struct recording recording;
	char *path;
	unsigned snapshots;
	int64_t start_ns;
	struct rusage before;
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

static void complete_recording(struct run *run)
{
	struct session *session = run->session;
	struct recording *recording = &run->recording;

	recording->elapsed_ns = (uint64_t)(monotonic_ns() - run->start_ns);

	const size_t running = tracees_finish(&run->tracees);

	if (running)
		recording_note(recording, "%zu process%s still running, and recorded only up to this point", running,
			       running == 1 ? " was" : "es were");
	if (!recording->processes.count)
		recording_note(recording, "no process was traced: the command did not load our library, or could not "
					  "reach this process from its sandbox");
	if (session->complete)
		session->complete(session->arg, recording);
	module_files_name_frames(&run->files, recording);
	if (session->suppressions)
		suppressions_apply(session->suppressions, recording);
	session->totals = recording_totals(recording);
}

/* A copy of this process does the work, so that the command is still served and our own state stays as it is. */
static void write_snapshot(struct run *run, int connection)
{
	run->snapshots++;

	const pid_t child = fork();

	if (child > 0)
		waitpid(child, NULL, 0);
	if (child != 0)
		return;
	/* As an orphan, it is neither waited for nor counted in the command's CPU time. */
	if (fork() == 0) {
		const int answer = dup(connection);
		char *path = format_string("%s.%u", run->path, run->snapshots);

		server_close(&run->server);
		complete_recording(run);

		const char *written = write_file(&run->recording, path) ? realpath(path, NULL) : NULL;

		if (written)
			send(answer, written, strlen(written), MSG_NOSIGNAL);
	}
	_exit(STATUS_OK);
}

static void serve_request(struct run *run, const struct received *received)
{
	const struct request *request = &received->request;

	switch (request->kind) {
	case REQUEST_ANNOUNCE:
		tracees_add(&run->tracees, received->pid, request, received->fds[0], received->fds[1]);
		break;
	case REQUEST_MODULE:
		module_files_add(&run->files, &run->recording, request->text, false);
		break;
	case REQUEST_TABLE:
		run->session->held_thread = request->thread;
		module_files_add(&run->files, &run->recording, request->text, true);
		send(received->connection, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
		run->session->held_thread = 0;
		break;
	case REQUEST_RECORDING:
		write_snapshot(run, received->connection);
		shutdown(received->connection, SHUT_RD);
		break;
	default:
		break;
	}
}

static void serve(struct run *run)
{
	struct received received;

	while (server_receive(&run->server, &received))
		serve_request(run, &received);
	if (run->tracees.processes.count >= run->tracees.kept + run->tracees.kept / 2 + SWEEP_BATCH)
		tracees_sweep(&run->tracees);
}

static bool start(struct run *run)
{
	const struct session *session = run->session;
	const bool is_heap = session->kind == RECORDING_HEAP;

	if (!launch_can_preload(&run->launch, is_heap ? "its allocations cannot be traced" : "it cannot be sampled") ||
	    !launch_preload(&run->launch, session->library) ||
	    !can_write(session->output ? session->output : "fastunwind.rec") || !server_open(&run->server))
		return false;

	char *key = format_string("%.*s", (int)sizeof run->server.key, (const char *)&run->server.key);
	char *table_path = module_files_open_cache(&run->files, &run->recording);
	struct rlimit limit;

	launch_setenv(&run->launch, SESSION_VARIABLE, key);
	if (table_path)
		setenv("FASTUNWIND_PATH", table_path, 1); /* for this process too, which may walk stacks itself */
	free(table_path);
	free(key);
	getrusage(RUSAGE_CHILDREN, &run->before);
	run->start_ns = monotonic_ns();
	if (!launch_start(&run->launch))
		return false;
	/* Each live process takes descriptors of ours. The command keeps the limit that it was given. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
	run->path = session->output
			    ? format_string("%s", session->output)
			    : format_string("fastunwind-%s-%d.rec", is_heap ? "heap" : "profile", run->launch.pid);
	return true;
}

static uint64_t ns_between(struct timeval start, struct timeval end)
{
	return (uint64_t)((end.tv_sec - start.tv_sec) * 1000000 + end.tv_usec - start.tv_usec) * 1000;
}

static bool finish(struct run *run)
{
	struct rusage after;

	getrusage(RUSAGE_CHILDREN, &after);
	run->recording.user_ns = ns_between(run->before.ru_utime, after.ru_utime);
	run->recording.kernel_ns = ns_between(run->before.ru_stime, after.ru_stime);
	serve(run);
	server_close(&run->server);
	complete_recording(run);

	const bool written = write_file(&run->recording, run->path);

	print_ending(&run->recording, written ? run->path : NULL);
	return written;
}

int session_run(struct session *session)
{
	struct run run = {.session = session, .launch = {.argv = session->argv}};
	bool written = false;

	if (getenv(SESSION_VARIABLE)) {
		message("%s is already being recorded, and recordings do not nest; use one tool at a time",
			session->argv[0]);
		return STATUS_FAILED;
	}
	recording_init(&run.recording, session->kind);
	run.recording.period_ns = session->period_ns;
	run.recording.command = command_string(&run.recording, session->argv);
	run.tracees = (struct tracees){.session = session, .recording = &run.recording};
	if (start(&run)) {
		while (launch_wait(&run.launch, run.server.fds.at, run.server.fds.count, -1))
			serve(&run);
		written = finish(&run);
	}
	server_close(&run.server);
	module_files_free(&run.files);
	recording_free(&run.recording);
	free(run.path);

	const int status = launch_finish(&run.launch);

	return status == STATUS_OK && !written ? STATUS_FAILED : status;
}
