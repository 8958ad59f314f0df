#include "sources/wall/watch.h"

#include "core/base/sleep.h"
#include "sources/wall/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct watch {
	const struct session *session;
	struct observer observer;
	RECORDED(struct watched_process) processes;
	RECORDED(uint64_t) running; /* ticks, by the recording's process */
	pthread_t thread;
	bool has_thread, has_ended;
};

/* Guards the watch, also across the fork that writes a snapshot. The thread may want it back at once, so those who
 * wait for it hold the turnstile. */
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER, turnstile = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
	pthread_mutex_lock(&turnstile);
	pthread_mutex_lock(&guard);
	pthread_mutex_unlock(&turnstile);
}

static void unlock(void)
{
	pthread_mutex_unlock(&guard);
}

static void unlock_in_child(void)
{
	pthread_mutex_init(&turnstile, NULL);
	unlock();
}

static void look_at_all(struct watch *watch, uint64_t ticks)
{
	size_t kept = 0;

	watch->observer.held_thread = watch->session->held_thread;
	for (size_t i = 0; i < watch->processes.count; i++) {
		struct watched_process *process = &watch->processes.at[i];

		if (watched_look(process, &watch->observer, ticks, &watch->running.at[process->process]))
			watch->processes.at[kept++] = *process;
		else
			watched_close(process);
	}
	watch->processes.count = kept;
}

/* A look that comes late stands for all the ticks since the last. */
static void *keep_watch(void *arg)
{
	struct watch *watch = arg;
	const int64_t period = (int64_t)watch->session->period_ns;
	int64_t last = monotonic_ns();

	for (bool has_ended = false; !has_ended;) {
		const struct timespec due = timespec_of(last + period);

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
		lock();

		const int64_t ticks = (monotonic_ns() - last) / period;

		last += ticks * period;
		has_ended = watch->has_ended;
		if (!has_ended)
			look_at_all(watch, (uint64_t)ticks);
		unlock();
	}
	return NULL;
}

struct watch *watch_create(const struct session *session, size_t depth)
{
	struct watch *watch = allocate(1, sizeof *watch);

	watch->session = session;
	observer_init(&watch->observer, depth);
	pthread_atfork(lock, unlock, unlock_in_child);
	return watch;
}

void watch_process(struct watch *watch, pid_t pid, uint32_t process)
{
	struct watched_process fresh;

	lock();
	for (size_t i = 0; i < watch->processes.count; i++)
		if (watch->processes.at[i].map.pid == pid) {
			watched_close(&watch->processes.at[i]);
			watch->processes.at[i] = watch->processes.at[--watch->processes.count];
		}
	while (watch->running.count <= process)
		APPEND(watch->running, 0);
	if (watched_open(&fresh, &watch->observer, pid, process))
		APPEND(watch->processes, fresh);

	const int error = watch->has_thread ? 0 : pthread_create(&watch->thread, NULL, keep_watch, watch);

	watch->has_thread = !error;
	if (error)
		recording_note(&watch->observer.waits, "waits were not sampled: no thread could be started: %s",
			       strerror(error));
	unlock();
}

/* The kernel's path for a file may differ from the loader's. */
static uint32_t same_module(struct recording *recording, const char *path, const char *build_id)
{
	const uint32_t id = recording_string(recording, build_id);

	for (uint32_t i = 1; id && i < recording->modules.count; i++)
		if (recording->modules.at[i].build_id == id)
			return i;
	return recording_module(recording, path, build_id);
}

static void add_waits(struct recording *recording, const struct recording *waits)
{
	uint32_t *modules = allocate(waits->modules.count, sizeof *modules);
	uint32_t *stacks = allocate(waits->stacks.count, sizeof *stacks);

	for (size_t i = 1; i < waits->modules.count; i++)
		modules[i] = same_module(recording, waits->strings.at[waits->modules.at[i].path],
					 waits->strings.at[waits->modules.at[i].build_id]);
	for (size_t i = 1; i < waits->stacks.count; i++) {
		const struct recorded_frame *frame = &waits->frames.at[waits->stacks.at[i].frame];

		stacks[i] = recording_stack(recording, stacks[waits->stacks.at[i].caller],
					    recording_frame(recording, modules[frame->module], frame->address));
	}
	for (size_t i = 0; i < waits->entries.count; i++) {
		struct recorded_entry entry = waits->entries.at[i];

		entry.stack = stacks[entry.stack];
		recording_add_entry(recording, &entry);
	}
	for (size_t i = 0; i < waits->notes.count; i++)
		recording_note(recording, "%s", waits->strings.at[waits->notes.at[i]]);
	free(stacks);
	free(modules);
}

/* What is left of the running ticks once the threads' own samples are taken off. */
static void add_unsampled(struct watch *watch, struct recording *recording)
{
	for (size_t i = 0; i < recording->entries.count; i++) {
		uint64_t *running = &watch->running.at[recording->entries.at[i].process];
		const uint64_t sampled = recording->entries.at[i].values[VALUE_COUNT];

		*running -= sampled < *running ? sampled : *running;
	}
	for (uint32_t process = 0; process < watch->running.count; process++) {
		if (!watch->running.at[process])
			continue;

		const uint32_t module = recording_module(recording, "[in the kernel, or waiting for a CPU]", "");
		const uint32_t stack = recording_stack(recording, 0, recording_frame(recording, module, 0));

		recording_add_entry(
			recording,
			&(struct recorded_entry){process, stack, FUW_STOP_COMPLETE, {watch->running.at[process]}});
	}
}

void watch_complete(struct watch *watch, struct recording *recording)
{
	lock();
	watch->has_ended = true;
	add_unsampled(watch, recording);
	add_waits(recording, &watch->observer.waits);
	unlock();
}

void watch_destroy(struct watch *watch)
{
	lock();
	watch->has_ended = true;
	unlock();
	if (watch->has_thread)
		pthread_join(watch->thread, NULL);
	for (size_t i = 0; i < watch->processes.count; i++)
		watched_close(&watch->processes.at[i]);
	free(watch->processes.at);
	free(watch->running.at);
	observer_free(&watch->observer);
	free(watch);
}
