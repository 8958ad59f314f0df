#include "profile/profile.h"

#include "preload/profile/area.h"
#include "preload/profile/event.h"
#include "sources/wall/watch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct profile {
	struct watch *watch; /* NULL for CPU time */
};

static void add_stack(struct recording *recording, struct traced *traced, uint32_t id)
{
	const struct sampled_stack *sampled = &((const struct profile_area *)traced->area)->stacks[id];
	const uint64_t samples = sampled->samples;
	const uint32_t stop = sampled->stop;

	/* More would be centuries: the program has written over its area. */
	if (samples && samples <= INT64_MAX / LIVE_MAX_STACKS && stop < STOP_KINDS)
		recording_add_entry(recording,
				    &(struct recorded_entry){
					    traced->process, traced_stack(traced, recording, id), stop, {samples}});
}

static void collect(void *arg, struct recording *recording, struct traced *traced)
{
	const struct profile_area *area = traced->area;

	(void)arg;
	if (traced->area_size != sizeof *area)
		return;

	const uint32_t first = area->first, end = traced_stack_end(traced);

	add_stack(recording, traced, 0);
	for (uint32_t id = first, left = end; id && id < end && left; id = area->stacks[id].next, left--)
		add_stack(recording, traced, id);
	if (area->event_error)
		recording_note(
			recording,
			"perf events could not be used (%s), so sampling fell back to plain CPU timers: they fire "
			"only at the kernel's tick, and one stack then counts for several samples; see "
			"fastunwind-profile(1)",
			strerror(area->event_error));
	if (area->timer_error)
		recording_note(recording, "some threads of process %d were not sampled: they could get no timer (%s)",
			       traced->pid, strerror(area->timer_error));
}

static void started(void *arg, pid_t pid, uint32_t process)
{
	const struct profile *profile = arg;

	if (profile->watch)
		watch_process(profile->watch, pid, process);
}

/* The kernel tells user from kernel time only at its ticks, so small gaps mean nothing. */
static void note_shortfall(struct recording *recording)
{
	enum { LEAST_GAP_NS = 50000000 };
	const uint64_t sampled = recording_totals(recording).values[VALUE_COUNT] * recording->period_ns;

	if (recording->user_ns > sampled + sampled / 9 + LEAST_GAP_NS + 2 * recording->period_ns)
		recording_note(
			recording,
			"%.3f s in user mode has no samples: it went to loading programs, to programs or threads "
			"that our library does not reach, or to signal handlers that block every signal",
			(double)(recording->user_ns - sampled) / 1e9);
}

static void complete(void *arg, struct recording *recording)
{
	const struct profile *profile = arg;

	note_shortfall(recording);
	if (profile->watch)
		watch_complete(profile->watch, recording);
}

static void pass_number(const char *name, uint64_t number)
{
	char text[24];

	snprintf(text, sizeof text, "%" PRIu64, number);
	setenv(name, text, 1);
}

int profile_run(struct session *session, size_t depth)
{
	/* The system's first event, and its last, cost milliseconds. This one keeps the command's from being either. */
	const int event = open_cpu_clock((int64_t)session->period_ns);
	struct profile profile = {session->kind == RECORDING_WALL ? watch_create(session, depth) : NULL};

	pass_number(PERIOD_VARIABLE, session->period_ns);
	pass_number(DEPTH_VARIABLE, depth);
	session->library = "preload/profile/libfastunwind-profile.so";
	session->collect = collect;
	session->started = started;
	session->complete = complete;
	session->arg = &profile;

	const int status = session_run(session);

	session->arg = NULL;
	if (profile.watch)
		watch_destroy(profile.watch);
	if (event >= 0)
		close(event);
	return status;
}
