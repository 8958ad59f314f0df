/* Samples a command, or a process that is running. See fastunwind-profile(1). */
#ifndef FUW_PROFILE_PROFILE_H
#define FUW_PROFILE_PROFILE_H

#include "session/session.h"

enum sampler { SAMPLER_AUTO, SAMPLER_EVENTS, SAMPLER_PRELOAD, SAMPLER_PTRACE };

struct profile_request {
	enum sampler sampler;
	uint64_t rate; /* 0 for the sampler's default */
	size_t depth;
};

/* The session needs its kind, and its command or pid. Gives what session_run() does. */
int profile_run(struct session *session, const struct profile_request *request);

#endif
