/*
 * Tells a signal that went to the whole process group, and so has reached the command, from one that was sent to us
 * alone. Their siginfo is the same, so a small process of ours stands in the group, with all signals blocked, and is
 * asked whether it has the signal too. It is a program of its own, so that `pkill fastunwind` does not reach it.
 */
#ifndef FUW_LAUNCH_WITNESS_H
#define FUW_LAUNCH_WITNESS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

/* A zeroed one has seen nothing. */
struct witness {
	pid_t pid;
	int connection;
};

/* Answered with a bool. */
struct witness_question {
	int signo;
	pid_t sender;
	int wait_ms;
};

/* Call it with all signals blocked. If it fails, the witness stays zeroed. */
void witness_start(struct witness *witness);
void witness_stop(struct witness *witness);

/* Ask it of each signal that came, so that the witness keeps none. */
bool witness_has_seen(struct witness *witness, const struct signalfd_siginfo *info);

static inline bool asks_to_end(int signo)
{
	return signo == SIGINT || signo == SIGTERM || signo == SIGHUP || signo == SIGQUIT;
}

#endif
