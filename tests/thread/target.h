/* A thread whose stack the tests ask for, with glibc's account of that stack. */
#ifndef FUW_TESTS_THREAD_TARGET_H
#define FUW_TESTS_THREAD_TARGET_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

enum { MAX_FRAMES = 128, PATIENCE_MS = 30000 };

struct target {
	void (*work)(struct target *target); /* is called again until `stop` is set */
	void *arg;
	int depth; /* extra frames beneath it */

	pthread_t thread;
	_Atomic pid_t tid;
	atomic_bool stop;
	void *callers[MAX_FRAMES]; /* of the function that calls `work` */
	int caller_count;
};

/* Returns once the thread's stack stays as `callers` says. */
void target_start(struct target *target);
void target_end(struct target *target);

/* Whether these are a stack of the target's: some frames, then its callers. */
bool is_stack_of(const struct target *target, void *const *pcs, ssize_t count);

void work_idly(struct target *target);
void work_in_malloc(struct target *target);
void work_in_dlopen(struct target *target);

#endif
