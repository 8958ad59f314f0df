/* Shares SAMPLE_SIGNAL with the program, which still sees the action and the mask that it set. */
#ifndef FUW_PROFILE_SAMPLE_SIGNALS_H
#define FUW_PROFILE_SAMPLE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

#define STATIC_TLS __thread __attribute__((tls_model("initial-exec")))

/* trampoline is where signal handlers return to. */
typedef void sample_handler(const siginfo_t *info, void *context, const void *trampoline);

/* From now on take_sample() gets the signals of our timers, and the program all others. */
void signals_take_over(sample_handler *take_sample);

/* Whether the program has asked for the signal to be blocked in this thread. */
bool signals_seem_blocked(void);

/* Lets samples into a new thread. */
void signals_enter_thread(bool seem_blocked);

#endif
