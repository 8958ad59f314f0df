#include "sources/perf/live.h"

#include "core/base/sleep.h"
#include "sources/perf/collector.h"
#include "sources/proc/read.h"
#include "target/proc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/*
 * A sample takes room for its whole copy, though the kernel fills only what the stack has. A waiting thread's copy can
 * be short, because the rest of its stack stands still.
 */
enum { LONGEST_COPY = 62 << 10, SHORTEST_COPY = 8 << 10, RING_LASTS_NS = 32000000 };
enum { ALL_RINGS_SIZE = 64 << 20, LARGEST_RING = 8 << 20, LEAST_WANTED_RING = 1 << 20, SMALLEST_RING = 64 << 10 };
enum { NOTICE_RING = 128 << 10 };

/* Beyond this, copying a stack at each switch would slow the program more than polling does. */
enum { MOST_SWITCHES = 20000, SWITCH_WINDOW_NS = 500000000 };

enum { SPARE_DESCRIPTORS = 32, MOST_PASSES = 8 };

enum event_role { ROLE_CLOCK, ROLE_SWITCHES, ROLE_NOTICES, ROLES };

struct opened_event {
	int fd;
	enum event_role role;
};

/* Whose events a thread is heard through, and when last. */
struct event_origin {
	uint32_t owner;
	uint64_t time_ns;
};

struct perf_source {
	struct perf_request request;
	enum perf_access access;
	struct collector collector;
	struct converter *converter;
	struct perf_event_attr attributes[ROLES];
	bool uses[ROLES];
	RECORDED(struct opened_event) events;
	int descriptor_limit;
	struct index attached;
	struct index owners; /* for an event's id, the thread that it was opened on */
	size_t missed_threads;
	int miss_error;
	bool may_repeat; /* a thread may have inherited events, and got its own too */
	struct index origin_index;
	RECORDED(struct event_origin) origins;
	uint64_t switches, window_start_ns;
	bool gave_up_waits;
};

static int probe(bool with_kernel, uint64_t read_format)
{
	struct perf_event_attr attributes = software_event(PERF_COUNT_SW_CPU_CLOCK);

	attributes.exclude_kernel = !with_kernel;
	attributes.read_format = read_format;

	const int fd = open_perf_event(&attributes, 0, -1);

	return fd < 0 ? -fd : close(fd);
}

/* Takes the largest rings that the limit on locked memory allows. */
static int open_rings(struct perf_source *source)
{
	struct collector *collector = &source->collector;
	const size_t cpu_count = (size_t)sysconf(_SC_NPROCESSORS_CONF);
	size_t size =
		source->request.wants_waits || source->request.period_ns < NS_PER_MS ? LARGEST_RING : LARGEST_RING / 2;
	int error = source->request.is_launch ? rings_open(&collector->notices, NOTICE_RING, 1) : 0;

	if (error)
		return error;
	while (size > LEAST_WANTED_RING && size * cpu_count > ALL_RINGS_SIZE)
		size /= 2;
	while ((error = rings_open(&collector->samples, size, size / (source->request.wants_waits ? 8 : 2))) &&
	       (error == EPERM || error == ENOMEM) && size > SMALLEST_RING)
		size /= 2;
	return error;
}

static struct perf_event_attr sampling_event(const struct perf_source *source, uint64_t config, uint64_t period,
					     uint32_t copy_size)
{
	struct perf_event_attr attributes = software_event(config);

	attributes.sample_period = period;
	attributes.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attributes.sample_regs_user = perf_user_registers();
	attributes.sample_stack_user = copy_size;
	if (source->access == PERF_ALL_MODES) {
		attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attributes.exclude_kernel = 0;
		attributes.exclude_callchain_user = 1;
	}
	return attributes;
}

static void define_events(struct perf_source *source)
{
	const struct perf_request *request = &source->request;
	const uint64_t fitting = source->collector.samples.size * request->period_ns / RING_LASTS_NS;
	const uint64_t most =
		source->collector.samples.size / 8 < LONGEST_COPY ? source->collector.samples.size / 8 : LONGEST_COPY;
	const uint64_t copy_size = fitting > most ? most : fitting < SHORTEST_COPY ? SHORTEST_COPY : fitting;
	const uint64_t read_format = probe(false, FORMAT_LOST) ? 0 : FORMAT_LOST;
	struct perf_event_attr *all = source->attributes;

	source->uses[ROLE_CLOCK] = true;
	source->uses[ROLE_SWITCHES] = request->wants_waits && source->access == PERF_ALL_MODES;
	source->uses[ROLE_NOTICES] = request->is_launch;
	all[ROLE_CLOCK] =
		sampling_event(source, PERF_COUNT_SW_CPU_CLOCK, request->period_ns, (uint32_t)copy_size & ~7U);
	all[ROLE_SWITCHES] = sampling_event(source, PERF_COUNT_SW_CONTEXT_SWITCHES, 1, SHORTEST_COPY);
	all[ROLE_SWITCHES].context_switch = 1;
	all[ROLE_NOTICES] = software_event(PERF_COUNT_SW_DUMMY);

	/* An event of their own would take a descriptor for each thread and CPU of a running process. */
	struct perf_event_attr *notices = &all[request->is_launch ? ROLE_NOTICES : ROLE_CLOCK];

	notices->mmap = notices->mmap2 = notices->comm = notices->comm_exec = notices->task = 1;
	for (enum event_role role = 0; role < ROLES; role++) {
		all[role].inherit = 1;
		all[role].read_format = read_format;
		all[role].disabled = all[role].enable_on_exec = request->is_launch;
		decoder_add_layout(&source->collector.decoder, &all[role], role == ROLE_SWITCHES);
	}
}

static void free_source(struct perf_source *source)
{
	rings_close(&source->collector.samples);
	rings_close(&source->collector.notices);
	decoder_free(&source->collector.decoder);
	index_free(&source->attached);
	index_free(&source->owners);
	index_free(&source->origin_index);
	free(source->origins.at);
	free(source->events.at);
	free(source);
}

static char *explain_failure(int error, bool is_refusal)
{
	if (error == EMFILE || error == ENFILE)
		return format_string("there are too few descriptors for perf events; raise the limit (ulimit -n)");
	if (is_refusal)
		return format_string("perf events are refused (%s); set kernel.perf_event_paranoid to 1, or in a "
				     "container allow perf_event_open",
				     strerror(error));
	if (error == EPERM || error == ENOMEM)
		return format_string("there is too little locked memory for perf events; raise the limit (ulimit -l) "
				     "or kernel.perf_event_mlock_kb");
	return format_string("perf events could not be set up: %s", strerror(error));
}

struct perf_source *perf_source_open(const struct perf_request *request, char **why)
{
	struct perf_source *source = allocate(1, sizeof *source);
	int error = probe(true, 0);

	source->request = *request;
	source->access = !error ? PERF_ALL_MODES : (error = probe(false, 0)) ? PERF_REFUSED : PERF_USER_MODE;
	if (!error)
		error = open_rings(source);
	if (!error) {
		define_events(source);
		error = collector_start(&source->collector);
	}
	if (!error)
		return source;
	*why = explain_failure(error, source->access == PERF_REFUSED);
	free_source(source);
	return NULL;
}

static void close_events_from(struct perf_source *source, size_t first)
{
	while (source->events.count > first)
		close(source->events.at[--source->events.count].fd);
}

void perf_source_close(struct perf_source *source)
{
	close_events_from(source, 0);
	collector_stop(&source->collector);
	free_source(source);
}

enum perf_access perf_source_access(const struct perf_source *source)
{
	return source->access;
}

int perf_source_fd(const struct perf_source *source)
{
	return source->collector.notice_fd;
}

bool perf_source_tells_waits(const struct perf_source *source)
{
	return source->uses[ROLE_SWITCHES];
}

static int open_event(struct perf_source *source, enum event_role role, pid_t tid, const struct ring *ring)
{
	const int fd = open_perf_event(&source->attributes[role], tid, ring->cpu);
	uint64_t id;

	if (fd < 0)
		return -fd;
	APPEND(source->events, (struct opened_event){fd, role});
	if (fd >= source->descriptor_limit)
		return EMFILE;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
		return errno;
	collector_add_id(&source->collector, id, role);
	index_intern(&source->owners, id, 0, (uint32_t)tid);
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0 ? 0 : errno;
}

static int attach_thread(struct perf_source *source, pid_t tid)
{
	const size_t before = source->events.count;
	int error = 0;

	for (enum event_role role = 0; role < ROLES; role++) {
		const struct rings *rings =
			role == ROLE_NOTICES ? &source->collector.notices : &source->collector.samples;

		for (size_t i = 0; source->uses[role] && i < rings->list.count && !error; i++)
			error = open_event(source, role, tid, &rings->list.at[i]);
	}
	if (error)
		close_events_from(source, before);
	return error;
}

static void give_up_waits(struct perf_source *source)
{
	size_t kept = 0;

	for (size_t i = 0; i < source->events.count; i++)
		if (source->events.at[i].role == ROLE_SWITCHES)
			close(source->events.at[i].fd);
		else
			source->events.at[kept++] = source->events.at[i];
	source->events.count = kept;
	source->uses[ROLE_SWITCHES] = false;
}

/* Gives how many threads were new. */
static size_t attach_process(struct perf_source *source, pid_t pid)
{
	size_t count, added = 0;
	pid_t *tids = proc_list_threads(pid, &count);

	for (size_t i = 0; i < count; i++) {
		const size_t known = source->attached.count;
		char name[32];

		if (index_intern(&source->attached, (uint32_t)tids[i], 0, known) < known)
			continue;

		int error = attach_thread(source, tids[i]);

		if (error == EMFILE && source->uses[ROLE_SWITCHES]) {
			give_up_waits(source);
			error = attach_thread(source, tids[i]);
		}
		if (error && error != ESRCH) {
			source->missed_threads++;
			source->miss_error = source->miss_error ? source->miss_error : error;
		}
		if (error)
			continue;
		added++;
		read_thread_name(pid, tids[i], name, sizeof name);
		converter_take(source->converter, &(struct event){.kind = EVENT_FOUND,
								  .pid = pid,
								  .tid = tids[i],
								  .time_ns = (uint64_t)monotonic_ns(),
								  .name = name});
	}
	free(tids);
	return added;
}

/* A thread that we have not reached yet can start another, so the passes go on until one finds nothing new. */
static int attach_family(struct perf_source *source, pid_t pid)
{
	struct pid_list family = {0};

	if (!attach_process(source, pid))
		return source->miss_error ? source->miss_error : ESRCH;
	for (size_t pass = 0, added = 1; added && pass < MOST_PASSES; pass++) {
		read_family(pid, &family);
		added = 0;
		for (size_t i = 0; i < family.pids.count; i++)
			added += attach_process(source, family.pids.at[i]);
		source->may_repeat |= added != 0;
	}
	free(family.pids.at);
	return 0;
}

int perf_source_attach(struct perf_source *source, pid_t pid, struct converter *converter)
{
	struct rlimit limit = {0};

	getrlimit(RLIMIT_NOFILE, &limit);
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
		limit.rlim_cur = limit.rlim_max;
	source->descriptor_limit = (limit.rlim_cur < INT32_MAX ? (int)limit.rlim_cur : INT32_MAX) - SPARE_DESCRIPTORS;
	source->converter = converter;
	return source->request.is_launch ? attach_thread(source, pid) : attach_family(source, pid);
}

/* A thread that has two sets of events is heard through the set that speaks first. A fork's is the parent's. */
static bool is_repeat(struct perf_source *source, const struct event *event)
{
	const uint32_t owner = index_intern(&source->owners, event->origin, 0, 0);
	const pid_t speaker = event->kind == EVENT_FORK ? event->parent_tid : event->tid;
	const uint32_t at = index_intern(&source->origin_index, (uint32_t)speaker, 0, source->origins.count);

	if (at == source->origins.count)
		APPEND(source->origins, (struct event_origin){owner, event->time_ns});

	struct event_origin *heeded = &source->origins.at[at];

	/* After a long silence, the id may be another thread's. */
	if (heeded->owner != owner && event->time_ns - heeded->time_ns < 10 * NS_PER_SECOND)
		return true;
	*heeded = (struct event_origin){owner, event->time_ns};
	return false;
}

static void take_event(void *arg, const struct event *event)
{
	struct perf_source *source = arg;

	catch_hand_over(&source->collector.catcher, event, converter_config(source->converter)->catalog);
	if (source->may_repeat && event->kind != EVENT_LOST && is_repeat(source, event))
		return;
	source->switches += event->kind == EVENT_WAIT ? 1 : event->kind == EVENT_LOST ? event->weight / 3 : 0;
	converter_take(source->converter, event);
}

void perf_source_serve(struct perf_source *source)
{
	collector_flush(&source->collector, take_event, source);

	const uint64_t now = (uint64_t)monotonic_ns(), window = now - source->window_start_ns;

	if (!source->uses[ROLE_SWITCHES] || window < SWITCH_WINDOW_NS)
		return;
	source->gave_up_waits = source->switches * SWITCH_WINDOW_NS / window > MOST_SWITCHES;
	source->switches = 0;
	source->window_start_ns = now;
	if (!source->gave_up_waits)
		return;
	give_up_waits(source);
	collector_flush(&source->collector, take_event, source);
}

/* A ring tells of a loss only with its next record, which may never come. */
uint64_t perf_source_lost(const struct perf_source *source)
{
	const uint64_t told = converter_counts(source->converter).lost;
	uint64_t counted = 0, count_and_lost[2];

	for (size_t i = 0; i < source->events.count; i++)
		if (read(source->events.at[i].fd, count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
			counted += count_and_lost[1];
	return counted > told ? counted : told;
}

void perf_source_explain(const struct perf_source *source, uint64_t lost, struct recording *recording)
{
	if (lost && !source->request.wants_waits)
		recording->missing_ns[MISSING_LOST] += lost * recording->period_ns;
	if (lost)
		recording_note(
			recording,
			"%llu samples or other events were lost, since buffers of %zu KiB were full; lower --rate, "
			"or allow more locked memory (ulimit -l, kernel.perf_event_mlock_kb)",
			(unsigned long long)lost, source->collector.samples.size >> 10);
	if (__atomic_load_n(&source->collector.is_throttled, __ATOMIC_RELAXED))
		recording_note(recording, "the kernel held samples back; lower --rate, or raise "
					  "kernel.perf_event_max_sample_rate");
	if (source->missed_threads)
		recording_note(recording, "%zu threads were not sampled: %s; %s", source->missed_threads,
			       strerror(source->miss_error),
			       source->miss_error == EMFILE
				       ? "each takes a descriptor for each CPU, so raise the limit (ulimit -n)"
				       : "run as their user, or as root");
	if (source->gave_up_waits)
		recording_note(recording, "threads switched more than 40,000 times a second, so from then on their "
					  "waits were polled, without the kernel's frames");
}
