/* Chooses the sources of a profile by what the kernel and the command allow. */
#ifndef FUW_PROFILE_PLAN_H
#define FUW_PROFILE_PLAN_H

#include "profile/profile.h"
#include "sources/helper.h"
#include "sources/perf/live.h"

struct sampling_plan {
	struct perf_source *events; /* NULL without perf events */
	enum helper_task helper;
	bool stops_threads;
	uint64_t period_ns;
	char *why_no_events; /* NULL unless they were tried in vain; for free() */
};

/* False after a message. It turns the id of a thread in session->pid into its process's. */
bool plan_sampling(struct sampling_plan *plan, struct session *session, const struct profile_request *request);

/* Says that the process may not be sampled, and what would allow it. */
void explain_refusal(pid_t pid, int error);

#endif
