#include "profile/profile.h"

#include "common/status.h"
#include "core/base/sleep.h"
#include "profile/gaps.h"
#include "sources/proc/read.h"
#include "sources/proc/watch.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { EVENTS_TURN_MS = 10, HELPER_TURN_MS = 100, CHECK_NS = 100000000 };

/* Deep stacks are completed from memory that moves on. For a while after one, samples are taken up at once. */
enum { HASTY_TURN_MS = 1, HASTE_NS = 500000000 };

struct cpu_times {
	uint64_t user_ns, kernel_ns;
};

struct profile {
	struct session *session;
	struct sampling_plan plan;
	size_t depth;
	pid_t pid;
	struct converter *converter; /* from the start of sampling until the recording is complete */
	struct watch *watch;	     /* NULL unless /proc is polled */
	int64_t next_look_ns, next_check_ns;
	int64_t haste_end_ns;
	uint64_t lost_at_look, cut_count;
	bool helper_omitted_kernel;

	/* Of a process that we attached to. */
	uint64_t birth;
	bool has_ended;
	struct cpu_times at_start, latest;
};

static bool polls_waits(const struct profile *profile)
{
	return profile->session->kind == RECORDING_WALL &&
	       !(profile->plan.events && perf_source_tells_waits(profile->plan.events));
}

/* Gives how many of the sampled processes still run, and adds up their times. */
static size_t check_processes(struct profile *profile, struct cpu_times *times)
{
	const pid_t *pids;
	size_t running = 0;

	*times = (struct cpu_times){0};
	for (size_t i = converter_processes(profile->converter, &pids); i--;) {
		const struct process_status status = read_process_status(pids[i]);

		running += !status.has_ended;
		times->user_ns += status.user_ns;
		times->kernel_ns += status.kernel_ns;
	}
	return running;
}

static void check_attached(struct profile *profile)
{
	const int64_t start_ns = monotonic_ns();
	const struct process_status status = read_process_status(profile->pid);
	struct cpu_times times;
	const size_t running = check_processes(profile, &times);

	/* A process's time leaves the sum when it ends, until its parent has waited for it. */
	if (times.user_ns + times.kernel_ns > profile->latest.user_ns + profile->latest.kernel_ns)
		profile->latest = times;
	profile->has_ended = profile->session->follow ? !running : status.has_ended || status.birth != profile->birth;
	profile->next_check_ns = start_ns + CHECK_NS + 100 * (monotonic_ns() - start_ns);
}

static void begin_attached(struct profile *profile)
{
	struct recording *recording = profile->session->recording;
	char command[PATH_MAX];

	read_command_line(profile->pid, command, sizeof command);
	recording->command = recording_string(recording, command);
	profile->birth = read_process_status(profile->pid).birth;
	if (profile->watch)
		watch_look(profile->watch);
	check_attached(profile);
	profile->at_start = profile->latest;
}

static void end_sources(struct profile *profile)
{
	if (profile->plan.events)
		perf_source_close(profile->plan.events);
	if (profile->watch)
		watch_destroy(profile->watch);
	if (profile->converter)
		converter_destroy(profile->converter);
	profile->plan.events = NULL;
	profile->watch = NULL;
	profile->converter = NULL;
}

static bool attach(void *arg, pid_t pid)
{
	struct profile *profile = arg;
	const struct session *session = profile->session;
	const struct sampling_plan *plan = &profile->plan;

	profile->pid = pid;
	profile->converter = converter_create(&(struct converter_config){.recording = session->recording,
									 .catalog = session->catalog,
									 .depth = profile->depth,
									 .is_live = true,
									 .polls_mappings = !plan->events,
									 .polls_waits = polls_waits(profile),
									 .has_monotonic_times = true,
									 .start_ns = (uint64_t)session->start_ns});

	const int error = plan->events ? perf_source_attach(plan->events, pid, profile->converter) : 0;

	if (error) {
		explain_refusal(pid, error);
		end_sources(profile);
		return false;
	}

	/* The orphans of a command that is followed become our children. */
	const pid_t ancestor = session->argv && session->follow ? getpid() : pid;

	if (session->kind == RECORDING_WALL || plan->stops_threads)
		profile->watch = watch_create(&(struct watch_config){.converter = profile->converter,
								     .tells_waits = session->kind == RECORDING_WALL,
								     .tells_threads = !plan->events,
								     .stops_threads = plan->stops_threads,
								     .ancestor = ancestor,
								     .held_thread = &session->held_thread});
	if (session->argv)
		return true;
	begin_attached(profile);
	return true;
}

static void drain_helper(void *arg, struct traced *traced)
{
	helper_drain(traced, ((struct profile *)arg)->converter);
}

/* Gives the milliseconds until the next look is due. */
static int look_if_due(struct profile *profile)
{
	const int64_t period = (int64_t)profile->plan.period_ns;
	const uint64_t lost = converter_counts(profile->converter).lost;

	converter_config(profile->converter)->polls_waits = polls_waits(profile);
	/* While context switches tell of the waits, only a loss calls for a look. */
	if (!profile->plan.stops_threads && !polls_waits(profile) && lost == profile->lost_at_look)
		return INT_MAX;
	if (monotonic_ns() >= profile->next_look_ns) {
		const int64_t start_ns = monotonic_ns();

		if (lost != profile->lost_at_look)
			watch_forget_waits(profile->watch);
		profile->lost_at_look = lost;

		const int64_t rested_ns = watch_look(profile->watch) + monotonic_ns();

		profile->next_look_ns = rested_ns > start_ns + period ? rested_ns : start_ns + period;
	}

	const int64_t left_ns = profile->next_look_ns - monotonic_ns();

	return left_ns <= 0 ? 0 : left_ns > NS_PER_SECOND ? 1000 : (int)((left_ns + NS_PER_MS - 1) / NS_PER_MS);
}

/* Gives the milliseconds until the next turn. */
static int serve_events(struct profile *profile)
{
	perf_source_serve(profile->plan.events);

	const uint64_t cut_count = converter_counts(profile->converter).cut;

	if (cut_count != profile->cut_count)
		profile->haste_end_ns = monotonic_ns() + HASTE_NS;
	profile->cut_count = cut_count;
	return monotonic_ns() < profile->haste_end_ns ? HASTY_TURN_MS : EVENTS_TURN_MS;
}

static int serve(void *arg)
{
	struct profile *profile = arg;
	const int turn_ms = profile->plan.events ? serve_events(profile) : HELPER_TURN_MS;

	if (profile->plan.helper)
		session_visit(profile->session, drain_helper, profile);

	const int look_ms = profile->watch ? look_if_due(profile) : INT_MAX;

	if (!profile->session->argv && monotonic_ns() >= profile->next_check_ns)
		check_attached(profile);
	return profile->has_ended ? SESSION_DONE : look_ms < turn_ms ? look_ms : turn_ms;
}

/* Without perf events, a helper's announcement is the only word of a new program. */
static void joined(void *arg, struct traced *traced)
{
	struct profile *profile = arg;

	if (!profile->plan.events)
		converter_adopt(profile->converter, traced->pid, traced->process);
}

static void collect(void *arg, struct recording *recording, struct traced *traced)
{
	struct profile *profile = arg;

	(void)recording;
	if (profile->plan.events && !profile->session->is_snapshot)
		perf_source_serve(profile->plan.events);
	profile->helper_omitted_kernel |= helper_finish(traced, profile->converter);
}

static void note_survivors(struct profile *profile, struct recording *recording)
{
	const struct session *session = profile->session;
	struct cpu_times times;
	const size_t running = session->left_running ? 0 : check_processes(profile, &times);
	const bool has_outlived = read_process_status(profile->pid).has_ended && !session->follow;

	if (running && (session->argv || has_outlived))
		recording_note(recording, "%zu process%s still running, and recorded only up to this point%s", running,
			       running == 1 ? " was" : "es were",
			       has_outlived ? "; if the command became a daemon, add --follow" : "");
}

static void complete(void *arg, struct recording *recording)
{
	struct profile *profile = arg;
	const struct session *session = profile->session;

	if (!session->argv) {
		check_attached(profile);
		recording->user_ns = profile->latest.user_ns > profile->at_start.user_ns
					     ? profile->latest.user_ns - profile->at_start.user_ns
					     : 0;
		recording->kernel_ns = profile->latest.kernel_ns > profile->at_start.kernel_ns
					       ? profile->latest.kernel_ns - profile->at_start.kernel_ns
					       : 0;
	}
	note_survivors(profile, recording);
	converter_finish(profile->converter, (uint64_t)session->start_ns + recording->elapsed_ns);
	explain_gaps(&profile->plan, converter_counts(profile->converter), profile->helper_omitted_kernel, recording);
	/* A snapshot's fork shares the events, and lacks their thread. */
	if (!session->is_snapshot)
		end_sources(profile);
}

int profile_run(struct session *session, const struct profile_request *request)
{
	struct profile profile = {.session = session, .depth = request->depth};
	int status = STATUS_FAILED;

	if (plan_sampling(&profile.plan, session, request)) {
		if (profile.plan.helper) {
			helper_configure(profile.plan.helper, profile.plan.period_ns, request->depth);
			session->library = "preload/profile/libfastunwind-profile.so";
		}
		session->period_ns = profile.plan.period_ns;
		session->source_fd = profile.plan.events ? perf_source_fd(profile.plan.events) : -1;
		session->makes_own_processes = profile.plan.events != NULL;
		session->attach = attach;
		session->serve = serve;
		session->joined = joined;
		session->collect = collect;
		session->complete = complete;
		session->arg = &profile;
		status = session_run(session);
		session->arg = NULL;
	}
	end_sources(&profile);
	free(profile.plan.why_no_events);
	return status;
}
