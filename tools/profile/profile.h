/* Samples a command. See fastunwind-profile(1). */
#ifndef FUW_PROFILE_PROFILE_H
#define FUW_PROFILE_PROFILE_H

#include "session/session.h"

/* The session needs its kind, period, command and output. Gives what session_run() does. */
int profile_run(struct session *session, size_t depth);

#endif
