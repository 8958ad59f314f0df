/* Shares the timers' signal with the program, which still sees the actions and the masks that it set. */
#ifndef FUW_PRELOAD_PROFILE_SIGNALS_H
#define FUW_PRELOAD_PROFILE_SIGNALS_H

#include <signal.h>
#include <stdint.h>

#define STATIC_TLS __thread __attribute__((tls_model("initial-exec")))

struct signal_hooks {
	/* trampoline is where signal handlers return to. */
	void (*take_sample)(const siginfo_t *info, void *context, const void *trampoline);
	/* Moves the calling thread's timer to sample_signal(). */
	void (*change_signal)(void);
};

/* From now on the hooks get the signals of our timers, and the program all others. Call it again after fork. */
void signals_take_over(const struct signal_hooks *hooks);

/* The signal for timers to send. It changes at most once. */
int sample_signal(void);

/* The signals that the program has blocked in this thread, but that are not. */
uint64_t signals_seeming_blocked(void);

/* Lets samples into a new thread. */
void signals_enter_thread(uint64_t seeming_blocked);

#endif
