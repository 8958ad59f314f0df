/* The signal that asks a thread for its stack, and the handler that answers. Signal-safe. */
#ifndef FUW_SELF_THREADS_ANSWER_H
#define FUW_SELF_THREADS_ANSWER_H

/* An answer leaves out at most this many frames of ours, so a request needs that much more room. */
enum { OWN_FRAMES_MAX = 16 };

/* Gives the signal, with our handler in place, or a negative errno value. */
int fuw_thread_signal(void);

#endif
