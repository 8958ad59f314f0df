/* Reads the live figures of the running processes now and then. The programs do nothing for that. */
#include "heap/heap.h"

#include "core/base/sleep.h"
#include "report/summary.h"

#include <stdlib.h>
#include <string.h>

/* The pause after a moment grows with the run, and is long beside what the moment took. */
enum { SHORTEST_PAUSE_MS = 10, LONGEST_PAUSE_MS = 1000, MOMENTS_IN_RUN = 200, PAUSE_OVER_WORK = 200 };

/* What a program's stacks, its libraries' data and the allocator's headers may explain. */
enum { RESIDENT_ALLOWANCE = 32 << 20, BLOCK_ALLOWANCE = 32 };

/* Of the store of stacks, for each id. */
enum { STACK_BYTES = 32 };

struct holdings {
	RECORDED(struct recorded_holding) list;
	struct index index;
};

struct moment {
	struct heap_run *run;
	uint64_t live_bytes, resident_bytes;
	struct holdings holdings;
};

static void add_holding(struct holdings *holdings, uint32_t stack, uint64_t bytes)
{
	const uint32_t at = index_intern(&holdings->index, stack, 0, holdings->list.count);

	if (at == holdings->list.count)
		APPEND(holdings->list, (struct recorded_holding){stack, 0});
	holdings->list.at[at].bytes += bytes;
}

static void free_holdings(struct holdings *holdings)
{
	free(holdings->list.at);
	index_free(&holdings->index);
}

static uint64_t live_bytes_at(const struct figures *figures, uint32_t position)
{
	const int64_t bytes = figures->records[position].site.live_bytes;

	return bytes > 0 ? (uint64_t)bytes : 0;
}

/* Most sites hold too little to be seen in a chart. */
static void add_live(struct moment *moment, struct traced *traced, const struct figures *figures, uint32_t count)
{
	enum { SMALLEST_SHARE = 4096 };
	uint64_t total = 0;

	for (uint32_t at = 0; (at = site_from(figures, at)) < count; at++)
		total += live_bytes_at(figures, at);
	for (uint32_t at = 0; (at = site_from(figures, at)) < count; at++) {
		const uint64_t bytes = live_bytes_at(figures, at);

		/* Added up again, since the figures move and the parts must not exceed the whole. */
		moment->live_bytes += bytes;
		if (bytes > total / SMALLEST_SHARE)
			add_holding(
				&moment->holdings,
				traced_stack(traced, moment->run->session->recording, site_key_at(figures, at).stack),
				bytes);
	}
}

static uint64_t bytes_after(const char *status, const char *key)
{
	const char *const line = strstr(status, key);

	return line ? strtoull(line + strlen(key), NULL, 10) << 10 : 0;
}

static uint64_t less(uint64_t number, uint64_t part)
{
	return number > part ? number - part : 0;
}

static void add_resident(struct moment *moment, const struct traced *traced, const struct figures *figures)
{
	struct timeline *const timeline = &moment->run->timeline;
	char path[32], status[4096] = "";

	snprintf(path, sizeof path, "/proc/%d/status", traced->pid);

	FILE *const file = fopen(path, "re");

	if (!file)
		return;
	status[fread(status, 1, sizeof status - 1, file)] = '\0';
	fclose(file);
	moment->resident_bytes += bytes_after(status, "\nVmRSS:");

	const uint64_t shared_with_us = traced->area_size + (uint64_t)traced_stack_end(traced) * STACK_BYTES;
	const uint64_t programs = less(bytes_after(status, "\nRssAnon:"), figures->own_bytes) +
				  less(bytes_after(status, "\nRssShmem:"), shared_with_us);

	if (programs > timeline->most_resident && figures->search == SEARCH_NOT_STARTED) {
		timeline->most_resident = programs;
		timeline->largest = traced->pid;
	}
}

static void add_process(void *arg, struct traced *traced)
{
	uint32_t count;
	const struct figures *const figures = figures_of(traced, &count);

	if (!figures)
		return;
	add_live(arg, traced, figures, count);
	add_resident(arg, traced, figures);
}

static void finish_moment(struct moment *moment)
{
	const struct session *const session = moment->run->session;

	recording_add_moment(session->recording, (uint64_t)(monotonic_ns() - session->start_ns), moment->live_bytes,
			     moment->resident_bytes, moment->holdings.list.at, moment->holdings.list.count);
	moment->run->timeline.last_resident = moment->resident_bytes;
	free_holdings(&moment->holdings);
}

void timeline_add_present(struct heap_run *run)
{
	struct moment moment = {.run = run};

	session_visit(run->session, add_process, &moment);
	/* Otherwise all have just ended. */
	if (moment.resident_bytes || !run->session->recording->moments.count)
		finish_moment(&moment);
	else
		free_holdings(&moment.holdings);
}

void timeline_add_end(struct heap_run *run, struct traced *traced)
{
	struct moment moment = {.run = run, .resident_bytes = run->timeline.last_resident};
	uint32_t count;
	const struct figures *const figures = figures_of(traced, &count);

	if (figures)
		add_live(&moment, traced, figures, count);
	finish_moment(&moment);
}

static int64_t cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

int heap_serve(void *arg)
{
	struct heap_run *const run = arg;
	struct timeline *const timeline = &run->timeline;

	if (monotonic_ns() >= timeline->next_ns) {
		const int64_t start_ns = cpu_ns();

		timeline_add_present(run);

		const int64_t work_ns = cpu_ns() - start_ns, now_ns = monotonic_ns();
		int64_t pause_ns = (now_ns - run->session->start_ns) / MOMENTS_IN_RUN;

		pause_ns = pause_ns > LONGEST_PAUSE_MS * NS_PER_MS ? LONGEST_PAUSE_MS * NS_PER_MS : pause_ns;
		pause_ns = pause_ns < SHORTEST_PAUSE_MS * NS_PER_MS ? SHORTEST_PAUSE_MS * NS_PER_MS : pause_ns;
		timeline->next_ns =
			now_ns + (pause_ns > work_ns * PAUSE_OVER_WORK ? pause_ns : work_ns * PAUSE_OVER_WORK);
	}

	const int64_t left_ns = timeline->next_ns - monotonic_ns();

	return left_ns > 0 ? (int)(left_ns / NS_PER_MS) + 1 : 0;
}

void timeline_note_resident(const struct heap_run *run)
{
	struct recording *const recording = run->session->recording;
	const struct totals totals = recording_totals(recording);
	const uint64_t peak = totals.values[VALUE_PEAK_BYTES];

	if (run->timeline.most_resident <=
	    2 * peak + BLOCK_ALLOWANCE * totals.values[VALUE_PEAK_BLOCKS] + RESIDENT_ALLOWANCE)
		return;
	recording_note(recording,
		       "the resident size of process %d reached %s MB, far above the %s MB that were traced: %s",
		       run->timeline.largest, figure_number(run->timeline.most_resident / 1000000).text,
		       figure_number((peak + 500000) / 1000000).text,
		       run->traces_mappings ? "the rest is in stacks, global variables or the allocator's free memory"
					    : "if it maps memory itself, add --mmap");
}
