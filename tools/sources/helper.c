#include "sources/helper.h"

#include "core/arch/host.h"
#include "preload/profile/area.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A ring has room for some seconds of all CPUs at the fastest tick. */
enum { SLOTS_FOR_A_CPU = 4096 };

/* From these releases on, a CPU timer's signal is raised only on the way back to user mode. */
bool helper_can_sample_kernel(void)
{
	const unsigned least_minor = host_machine()->elf_machine == EM_X86_64 ? 10 : 16;
	struct utsname system;
	char *rest;

	if (uname(&system) != 0)
		return false;

	const unsigned long major = strtoul(system.release, &rest, 10);

	return major > 5 || (major == 5 && *rest == '.' && strtoul(rest + 1, NULL, 10) >= least_minor);
}

static void pass_number(const char *name, uint64_t number)
{
	char text[24];

	snprintf(text, sizeof text, "%" PRIu64, number);
	setenv(name, text, 1);
}

static uint64_t slot_count(void)
{
	static uint64_t count;

	if (!count)
		count = SLOTS_FOR_A_CPU * (uint64_t)sysconf(_SC_NPROCESSORS_CONF);
	return count < MOST_SLOTS ? count : MOST_SLOTS;
}

void helper_configure(enum helper_task task, uint64_t period_ns, size_t depth)
{
	pass_number(PERIOD_VARIABLE, period_ns);
	pass_number(DEPTH_VARIABLE, depth);
	pass_number(SLOTS_VARIABLE, slot_count());
	pass_number(MODES_VARIABLE,
		    (task == HELPER_ALL_TIME ? MODE_USER : 0) | (helper_can_sample_kernel() ? MODE_KERNEL : 0));
}

static void tell(struct traced *traced, struct converter *converter, struct helper_sample *sample)
{
	struct recording *recording = converter_config(converter)->recording;
	struct event event = {.kind = EVENT_SAMPLE,
			      .pid = traced->pid,
			      .tid = sample->tid,
			      .time_ns = sample->time_ns,
			      .name = sample->name};

	/* The program may have written over its area. */
	if (sample->stop >= STOP_KINDS)
		return;
	sample->name[sizeof sample->name - 1] = '\0';
	event.stack = (struct event_stack){.form = STACK_RECORDED,
					   .recorded = traced_stack(traced, recording, sample->stack),
					   .stop = sample->stop};
	/* With perf events, the converter knows of the programs from those. */
	if (converter_config(converter)->polls_mappings)
		event.stack.program = traced->process + 1;
	event.weight = sample->user_periods;
	if (event.weight)
		converter_take(converter, &event);
	event.weight = sample->kernel_periods;
	event.stack.in_kernel = true;
	if (event.weight)
		converter_take(converter, &event);
}

/* Gives the serial that the slot had throughout the copy, or 0. */
static uint64_t copy_slot(const struct traced *traced, uint64_t at, struct helper_sample *sample)
{
	const struct sample_slot *slot = &((const struct profile_area *)traced->area)->slots[at];

	if (traced->area_size < area_size_for(at + 1))
		return 0;

	/* Pairs with the two stores of the serial in the sampler. */
	const uint64_t serial = atomic_load_explicit(&slot->serial, memory_order_acquire);

	*sample = slot->sample;
	atomic_thread_fence(memory_order_acquire);
	return atomic_load_explicit(&slot->serial, memory_order_relaxed) == serial ? serial : 0;
}

/* traced->own counts the samples that have been taken from the ring. */
static void drain(struct traced *traced, struct converter *converter, bool is_last)
{
	const struct profile_area *area = traced->area;
	const uint64_t slots = slot_count(), head = area->head;
	struct event lost = {.kind = EVENT_LOST};
	uint64_t tail = (uintptr_t)traced->own;

	if (head < tail || head > INT64_MAX)
		return;
	if (head - tail > slots) {
		lost.weight = head - slots - tail < UINT32_MAX ? head - slots - tail : UINT32_MAX;
		tail = head - slots;
	}
	for (; tail < head; tail++) {
		struct helper_sample sample = {0};
		const uint64_t serial = copy_slot(traced, tail % slots, &sample);

		if (serial == tail + 1)
			tell(traced, converter, &sample);
		else if (serial > tail)
			lost.weight++;
		else if (!is_last && head - tail < slots / 2) /* it is being written */
			break;
	}
	traced->own = (void *)(uintptr_t)tail;
	if (lost.weight)
		converter_take(converter, &lost);
}

void helper_drain(struct traced *traced, struct converter *converter)
{
	if (traced->area_size >= sizeof(struct profile_area))
		drain(traced, converter, false);
}

bool helper_finish(struct traced *traced, struct converter *converter)
{
	struct recording *recording = converter_config(converter)->recording;
	const struct profile_area *area = traced->area;

	if (traced->area_size < sizeof *area)
		return false;
	drain(traced, converter, true);
	if (area->timer_error)
		recording_note(recording,
			       "some threads of process %d were not sampled: they could get no timer (%s); raise the "
			       "limit on pending signals (ulimit -i)",
			       traced->pid, strerror(area->timer_error));
	if (area->has_lacked_memory)
		recording_note(recording, "process %d had no memory for some samples; raise its limits (ulimit -a)",
			       traced->pid);
	if (area->has_small_stack)
		recording_note(recording,
			       "a thread of process %d was not sampled: its alternate signal stack is too small",
			       traced->pid);
	return area->omits_kernel;
}
