#include "profile/gaps.h"

#include "core/base/sleep.h"

/* The kernel tells user from kernel time only at its ticks, so small gaps mean nothing. */
static uint64_t gap_between(uint64_t spent_ns, uint64_t periods, const struct recording *recording)
{
	enum { LEAST_GAP_NS = 50000000 };
	const uint64_t sampled = periods * recording->period_ns;

	return spent_ns > sampled + sampled / 9 + LEAST_GAP_NS + 2 * recording->period_ns ? spent_ns - sampled : 0;
}

static void explain_fallback(const struct sampling_plan *plan, uint64_t lost, struct recording *recording)
{
	if (plan->why_no_events && plan->stops_threads)
		recording_note(recording, "sampling fell back to short ptrace stops at %llu Hz, since %s",
			       (unsigned long long)(NS_PER_SECOND / plan->period_ns), plan->why_no_events);
	else if (plan->why_no_events)
		recording_note(recording,
			       "sampling fell back to plain CPU timers, which fire only at the kernel's tick, since %s",
			       plan->why_no_events);
	if (lost && !plan->events) {
		recording->missing_ns[MISSING_LOST] += lost * recording->period_ns;
		recording_note(recording, "%llu samples were lost while this process was held up; lower --rate",
			       (unsigned long long)lost);
	}
}

static const char *usual_causes(const struct sampling_plan *plan)
{
	if (plan->events)
		return "to threads that ran for less than a period (raise --rate, or try --sampler preload), or to "
		       "set-uid programs";
	if (plan->stops_threads)
		return "to threads and processes that no stop found running";
	return "to starting and ending programs, to programs or threads that our library does not reach, or to signal "
	       "handlers that block every signal";
}

static void explain_kernel_gap(struct converter_counts counts, struct recording *recording)
{
	const uint64_t sampled = counts.kernel * recording->period_ns;

	recording->omits_kernel = !recording->user_ns && !recording->kernel_ns;
	/* A profile by the wall clock has that time, without stacks. */
	if (recording->kind == RECORDING_CPU && recording->kernel_ns > sampled)
		recording->missing_ns[MISSING_KERNEL] = recording->kernel_ns - sampled;
	recording_note(recording,
		       "%s in the kernel was not sampled; set kernel.perf_event_paranoid to 1, or run as root",
		       sampled ? "some time" : "time");
}

void explain_gaps(const struct sampling_plan *plan, struct converter_counts counts, bool helper_omitted_kernel,
		  struct recording *recording)
{
	if (plan->events)
		counts.lost = perf_source_lost(plan->events);

	const bool lacks_kernel = plan->helper ? helper_omitted_kernel
					       : plan->events && perf_source_access(plan->events) != PERF_ALL_MODES;
	const uint64_t spent_ns = recording->user_ns + (lacks_kernel ? 0 : recording->kernel_ns);
	const uint64_t gap =
		gap_between(spent_ns, counts.user + (lacks_kernel ? 0 : counts.kernel) + counts.lost, recording);

	explain_fallback(plan, counts.lost, recording);
	if (plan->events)
		perf_source_explain(plan->events, counts.lost, recording);
	if (lacks_kernel)
		explain_kernel_gap(counts, recording);
	if (!gap)
		return;
	/* Here the kernel's part comes from the helper, which does not reach all that perf events do. */
	if (plan->helper == HELPER_KERNEL_TIME && !lacks_kernel &&
	    !gap_between(recording->user_ns, counts.user, recording)) {
		explain_kernel_gap(counts, recording);
		return;
	}
	if (recording->kind == RECORDING_CPU)
		recording->missing_ns[MISSING_OTHER] = gap;
	recording_note(recording, "%.3f s of CPU time has no samples: it went %s", (double)gap / 1e9,
		       usual_causes(plan));
}
