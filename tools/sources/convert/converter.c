#include "sources/convert/converter.h"

#include "core/base/sleep.h"
#include "sources/convert/stacks.h"
#include "sources/convert/tasks.h"

#include <stdlib.h>

/* Libraries come and go, so polled mappings are trusted only briefly. Reading them may take a tenth of the time. */
enum { MAPPINGS_LIFE_NS = 10000000, MAPPINGS_COST_FACTOR = 10 };

/* Running time without samples is recorded in pieces of this length, since samples may be late by less. */
enum { UNSAMPLED_PIECE_NS = 50000000 };

struct converter {
	struct converter_config config;
	struct converter_counts counts;
	struct tasks tasks;
	struct stack_maker stacks;
};

struct converter *converter_create(const struct converter_config *config)
{
	struct converter *converter = allocate(1, sizeof *converter);

	converter->config = *config;
	converter->tasks.config = &converter->config;
	stack_maker_init(&converter->stacks, config->recording, config->depth, config->is_live);
	if (config->is_live)
		converter->stacks.kernel.list = format_string(RUNNING_KERNEL_SYMBOLS);
	return converter;
}

void converter_destroy(struct converter *converter)
{
	tasks_free(&converter->tasks);
	stack_maker_free(&converter->stacks);
	free(converter);
}

struct converter_config *converter_config(struct converter *converter)
{
	return &converter->config;
}

struct kernel_names *converter_kernel(struct converter *converter)
{
	return &converter->stacks.kernel;
}

struct converter_counts converter_counts(const struct converter *converter)
{
	struct converter_counts counts = converter->counts;

	counts.cut = converter->stacks.cut_count;
	return counts;
}

size_t converter_processes(struct converter *converter, const pid_t **pids)
{
	tasks_list_live(&converter->tasks);
	*pids = converter->tasks.live.at;
	return converter->tasks.live.count;
}

static uint64_t since_start(const struct converter *converter, uint64_t time_ns)
{
	return time_ns > converter->config.start_ns ? time_ns - converter->config.start_ns : 0;
}

static void add_periods(struct converter *converter, struct sample_event sample, uint64_t periods)
{
	for (; periods; periods -= sample.weight) {
		sample.weight = periods < UINT32_MAX ? (uint32_t)periods : UINT32_MAX;
		recording_add_sample(converter->config.recording, &sample);
		sample.time_ns += sample.weight * converter->config.recording->period_ns;
	}
}

static void record_unsampled(struct converter *converter, struct sampled_thread *thread, uint64_t end_ns)
{
	static const char name[] = "[in the kernel, or waiting for a CPU]";
	struct recording *recording = converter->config.recording;

	if (thread->unsampled <= 0)
		return;

	const uint32_t module = recording_module_of_kind(recording, CODE_KERNEL, "[kernel]");
	const uint64_t periods = (uint64_t)thread->unsampled, length = periods * recording->period_ns;
	const struct sample_event sample = {
		.time_ns = since_start(converter, end_ns > length ? end_ns - length : 0),
		.thread = tasks_thread_record(&converter->tasks, thread),
		.stack = recording_stack(recording, 0, recording_named_frame(recording, module, name, "", 0)),
		.stop = FUW_STOP_UNREADABLE,
		.flags = ENTRY_NO_STACK};

	add_periods(converter, sample, periods);
	thread->unsampled = 0;
}

/*
 * A wait includes some time on the CPU: that of the switches themselves, or runs between two polls. Gives how many of
 * its ticks have been counted as samples already.
 */
static uint64_t settle_samples(struct sampled_thread *thread, uint64_t ticks)
{
	const uint64_t surplus = thread->unsampled < 0 ? (uint64_t)-thread->unsampled : 0;
	const uint64_t settled = surplus < ticks ? surplus : ticks;

	thread->unsampled += (int64_t)settled;
	return settled;
}

/* An activity counts for the ticks of the wall clock that fall into it, so short ones get their share. */
static void change_activity(struct converter *converter, struct sampled_thread *thread, enum thread_activity next,
			    uint64_t time_ns)
{
	const uint64_t period = converter->config.recording->period_ns;
	const int64_t piece = (int64_t)(UNSAMPLED_PIECE_NS / period);

	if (time_ns < thread->since_ns)
		time_ns = thread->since_ns;
	if (thread->activity != ACTIVITY_UNKNOWN) {
		const uint64_t ticks =
			since_start(converter, time_ns) / period - since_start(converter, thread->since_ns) / period;

		thread->wait.time_ns = since_start(converter, thread->since_ns);
		if (thread->activity == ACTIVITY_WAITING)
			add_periods(converter, thread->wait, ticks - settle_samples(thread, ticks));
		else
			thread->unsampled += (int64_t)ticks;
		/* Where every switch is seen, samples are missing only by chance, and later ones make up for it. */
		if (!converter->config.polls_waits)
			thread->unsampled = thread->unsampled < piece ? thread->unsampled : piece;
		else if (next == ACTIVITY_UNKNOWN || thread->unsampled > piece)
			record_unsampled(converter, thread, time_ns);
	}
	thread->activity = next;
	thread->since_ns = time_ns;
}

static bool poll_mappings(struct sampled_process *process, int64_t life_ns)
{
	const int64_t start = monotonic_ns();

	if (start - process->mappings_read_ns < life_ns + MAPPINGS_COST_FACTOR * process->mappings_cost_ns)
		return false;

	const bool is_read = target_read_mappings(process->target);

	process->mappings_read_ns = monotonic_ns();

	/* One slow reading, which took hold of new files or lost its CPU, must not keep us from the next. */
	const int64_t took_ns = process->mappings_read_ns - start;

	process->mappings_cost_ns = took_ns < process->mappings_took_ns ? took_ns : process->mappings_took_ns;
	process->mappings_took_ns = took_ns;
	return is_read;
}

/* Gives the target, or NULL when the event needs none or its process has ended. */
static struct target *walk(struct converter *converter, struct sampled_thread *thread, const struct event *event)
{
	const struct event_stack *stack = &event->stack;
	const bool needs_target = stack->form == STACK_COPY || stack->form == STACK_CHAIN;
	struct target *target = needs_target ? tasks_target(&converter->tasks, thread->process) : NULL;
	const bool polls = target && converter->config.polls_mappings;

	if (target && converter->config.has_monotonic_times)
		target_set_time(target, event->time_ns);
	if (polls)
		poll_mappings(thread->process, MAPPINGS_LIFE_NS);
	if (stack_maker_walk(&converter->stacks, target, stack) != FUW_STOP_COMPLETE && polls &&
	    poll_mappings(thread->process, 0))
		stack_maker_walk(&converter->stacks, target, stack);
	return target;
}

/* A helper's samples can come after the word of its process's next program. */
static uint32_t sampled_thread_record(struct converter *converter, struct sampled_thread *thread,
				      const struct event *event)
{
	const struct sampled_process *process = thread->process;
	uint32_t program = event->time_ns < process->began_ns ? process->earlier_record : thread->program;

	if (event->stack.program)
		program = event->stack.program - 1;
	if (program != thread->program)
		return recording_thread(converter->config.recording, program, (uint32_t)event->tid, event->name);
	tasks_rename(&converter->tasks, thread, event->name);
	return tasks_thread_record(&converter->tasks, thread);
}

static void take_sample(struct converter *converter, const struct event *event)
{
	struct sampled_thread *thread = tasks_thread(&converter->tasks, event);
	const struct sample_event sample = {.time_ns = since_start(converter, event->time_ns),
					    .thread = sampled_thread_record(converter, thread, event),
					    .weight =
						    event->weight < UINT32_MAX ? (uint32_t)event->weight : UINT32_MAX};

	*(event->stack.in_kernel ? &converter->counts.kernel : &converter->counts.user) += sample.weight;
	/* Then the end of its wait was lost. */
	if (!converter->config.polls_waits && thread->activity == ACTIVITY_WAITING)
		change_activity(converter, thread, ACTIVITY_RUNNING, event->time_ns);
	thread->unsampled -= sample.weight;
	stack_maker_record(&converter->stacks, walk(converter, thread, event), &event->stack, sample);
}

static void take_wait(struct converter *converter, const struct event *event)
{
	struct sampled_thread *thread = tasks_thread(&converter->tasks, event);

	if (!thread_is_live(thread) || event->time_ns < thread->since_ns)
		return;
	tasks_rename(&converter->tasks, thread, event->name);
	change_activity(converter, thread, ACTIVITY_WAITING, event->time_ns);
	thread->wait =
		(struct sample_event){.thread = tasks_thread_record(&converter->tasks, thread), .flags = ENTRY_WAITING};
	stack_maker_describe(&converter->stacks, walk(converter, thread, event), &event->stack, &thread->wait);
}

static void take_run(struct converter *converter, const struct event *event)
{
	struct sampled_thread *thread = tasks_thread(&converter->tasks, event);

	if (thread_is_live(thread))
		change_activity(converter, thread, ACTIVITY_RUNNING, event->time_ns);
}

static void take_exit(struct converter *converter, const struct event *event)
{
	struct sampled_thread *thread = tasks_known_thread(&converter->tasks, event);

	if (!thread)
		return;
	change_activity(converter, thread, ACTIVITY_UNKNOWN, event->time_ns);
	tasks_exit(thread);
}

void converter_adopt(struct converter *converter, pid_t pid, uint32_t record)
{
	take_exit(converter, &(struct event){.pid = pid, .tid = pid, .time_ns = (uint64_t)monotonic_ns()});
	tasks_adopt(&converter->tasks, pid, record);
}

void converter_take(void *arg, const struct event *event)
{
	struct converter *converter = arg;
	struct tasks *tasks = &converter->tasks;

	switch (event->kind) {
	case EVENT_FOUND:
		tasks_found(tasks, event);
		break;
	case EVENT_FORK:
		tasks_fork(tasks, event);
		break;
	case EVENT_EXEC:
		take_exit(converter, event);
		tasks_exec(tasks, event);
		break;
	case EVENT_NAME:
		tasks_rename(tasks, tasks_thread(tasks, event), event->name);
		break;
	case EVENT_MAP:
		tasks_map(tasks, event);
		break;
	case EVENT_EXIT:
		take_exit(converter, event);
		break;
	case EVENT_SAMPLE:
		take_sample(converter, event);
		break;
	case EVENT_WAIT:
		take_wait(converter, event);
		break;
	case EVENT_RUN:
		take_run(converter, event);
		break;
	case EVENT_LOST:
		converter->counts.lost += event->weight;
		break;
	case EVENT_NONE:
		break;
	}
}

void converter_finish(struct converter *converter, uint64_t end_ns)
{
	for (size_t i = 0; i < converter->tasks.threads.count; i++) {
		struct sampled_thread *thread = converter->tasks.threads.at[i];

		/* An exec has ended the threads that still seem live in an earlier program. */
		if (thread->process)
			change_activity(converter, thread, ACTIVITY_UNKNOWN,
					thread_is_live(thread) ? end_ns : thread->process->began_ns);
	}
	stack_maker_flush(&converter->stacks);
}
