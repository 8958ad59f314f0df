/* Takes a sample of a running thread by a short ptrace(2) stop. */
#ifndef FUW_SOURCES_PROC_STOP_H
#define FUW_SOURCES_PROC_STOP_H

#include "sources/event.h"
#include "target/pause.h"

enum { STACK_COPY_SIZE = 1 << 16 };

/* Gives the snapshot the top of its stack, in the room. */
void copy_stack(pid_t tid, struct fuw_snapshot *snapshot, uint8_t room[STACK_COPY_SIZE]);

/* Only within a step of the tracer. After PAUSE_HELD the stack is set, and the thread runs again. */
enum pause_result sample_by_stop(struct tracer *tracer, pid_t tid, struct event_stack *stack,
				 uint8_t room[STACK_COPY_SIZE]);

#endif
