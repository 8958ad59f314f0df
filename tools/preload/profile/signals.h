/* Shares the timers' signal with the program, which still sees the actions and the masks that it set. */
#ifndef FUW_PRELOAD_PROFILE_SIGNALS_H
#define FUW_PRELOAD_PROFILE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define STATIC_TLS __thread __attribute__((tls_model("initial-exec")))

struct signal_hooks {
	/* trampoline is where signal handlers return to. */
	void (*take_sample)(void *context, const void *trampoline);
	/* Moves the calling thread's timer to sample_signal(). */
	void (*change_signal)(void);
	/* Stops the calling thread's timer, since its signal has nowhere safe to run. */
	void (*give_up_thread)(void);
};

/* From now on the hooks get the signals of our timers, and the program all others. Call it again after fork. */
void signals_take_over(const struct signal_hooks *hooks);

/* The signal for timers to send, or 0 before the take-over. It changes at most once. */
int sample_signal(void);

/* The signals that the program has blocked in this thread, but that are not. */
uint64_t signals_seeming_blocked(void);

/* Lets samples into a new thread. */
void signals_enter_thread(uint64_t seeming_blocked);

/* False once this thread has been given up. */
bool signals_can_reach_thread(void);

struct masked_wait {
	sigset_t mask; /* to wait with */
	uint64_t seeming, blocked;
};

/*
 * Bracket a wait that has a mask of its own, so that no sample ends it. The second takes the call's result, and gives
 * false if the call must be made again.
 */
struct masked_wait signals_begin_wait(const sigset_t *mask);
bool signals_end_wait(const struct masked_wait *wait, int result);

static inline uint64_t signal_bit(int signo)
{
	return UINT64_C(1) << (signo - 1);
}

/* The kernel's mask is a set's first word. */
static inline uint64_t bits_of(const sigset_t *set)
{
	uint64_t bits;

	memcpy(&bits, set, sizeof bits);
	return bits;
}

static inline void set_bits(sigset_t *set, uint64_t bits)
{
	memcpy(set, &bits, sizeof bits);
}

#endif
