#include "tests/thread/target.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void descend(struct target *target, int depth)
{
	void *pcs[MAX_FRAMES];

	if (depth) {
		descend(target, depth - 1);
		sink++;
		return;
	}

	const int count = backtrace(pcs, MAX_FRAMES);

	/* A sanitizer's backtrace() adds a frame of its own. */
	for (int i = 0; i < count; i++)
		if (target->caller_count || pcs[i] == __builtin_return_address(0))
			target->callers[target->caller_count++] = pcs[i];
	target->tid = gettid();
	while (!target->stop)
		target->work(target);
}

static void *run(void *arg)
{
	descend(arg, ((struct target *)arg)->depth);
	return NULL;
}

void target_start(struct target *target)
{
	if (pthread_create(&target->thread, NULL, run, target) != 0)
		abort();
	while (!target->tid)
		usleep(200);
}

void target_end(struct target *target)
{
	target->stop = true;
	pthread_join(target->thread, NULL);
}

bool is_stack_of(const struct target *target, void *const *pcs, ssize_t count)
{
	const int callers = target->caller_count;

	return callers > 0 && count > callers &&
	       memcmp(pcs + count - callers, target->callers, callers * sizeof *pcs) == 0;
}

void work_idly(struct target *target)
{
	(void)target;
	usleep(5000);
}

/* Too large for the thread's cache, so the arena's lock is taken. */
void work_in_malloc(struct target *target)
{
	void *volatile block = malloc(5000);

	(void)target;
	free(block);
}

void work_in_dlopen(struct target *target)
{
	void *library = dlopen("libresolv.so.2", RTLD_NOW);

	(void)target;
	if (!library)
		abort();
	dlclose(library);
}
