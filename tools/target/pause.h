/* Holds one thread of another process still, with ptrace(2). */
#ifndef FUW_TARGET_PAUSE_H
#define FUW_TARGET_PAUSE_H

#include <fastunwind-snapshot.h>

enum pause_result {
	PAUSE_HELD,
	PAUSE_GONE,
	PAUSE_STUCK, /* it did not stop in time */
	PAUSE_TRACED,
	PAUSE_DENIED,
	PAUSE_32_BIT
};

struct tracer {
	pid_t pid;
	pid_t other_tracer; /* after PAUSE_TRACED */
	uint32_t stuck_count, traced_count;
	/* A thread that has not stopped cannot be detached. The kernel lets go of it when the tracing thread ends. */
	bool must_end;
	pid_t held;
	uint64_t held_syscall; /* see syscall_in_registers() */
	int held_signal;       /* it was about to be delivered */
};

/* Calls step until it gives false, on as many tracing threads in turn as that takes. False if none can be made. */
bool tracer_run(struct tracer *tracer, bool (*step)(void *arg), void *arg);

/* Only within a step. After PAUSE_HELD the snapshot has the registers, and the thread waits for tracer_resume(). */
enum pause_result tracer_pause(struct tracer *tracer, pid_t tid, struct fuw_snapshot *snapshot);
void tracer_resume(struct tracer *tracer);

#endif
