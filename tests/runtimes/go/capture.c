#include "capture.h"

#include <fastunwind.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/time.h>

enum { SAMPLES = 1000, MAX_FRAMES = 512 };

void goCallback(void);

static void *callback_return;
static struct last_frame last_frames[SAMPLES];
static atomic_int sample_count;

struct go_stack capture(void)
{
	struct go_stack stack = {0};
	void *pcs[sizeof stack.pcs / sizeof *stack.pcs];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = sizeof pcs / sizeof *pcs};

	stack.is_complete = fuw_capture(&trace) == 0 && trace.stop == FUW_STOP_COMPLETE;
	for (; (size_t)stack.count < trace.count; stack.count++) {
		stack.pcs[stack.count] = (uintptr_t)pcs[stack.count];
		stack.callbacks += pcs[stack.count] == callback_return;
	}
	return stack;
}

static __attribute__((noinline)) void enter_go(void)
{
	callback_return = __builtin_return_address(0);
	goCallback();
	__asm__ volatile("");
}

__attribute__((noinline)) void call_back(void)
{
	enter_go();
	__asm__ volatile("");
}

static void *run_thread(void *unused)
{
	call_back();
	return unused;
}

void call_back_in_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_thread, NULL) == 0)
		pthread_join(thread, NULL);
}

void spin(void)
{
	for (volatile int i = 0; i < 10000; i++)
		continue;
}

static void take_sample(int signo, siginfo_t *info, void *context)
{
	void *pcs[MAX_FRAMES];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES, .context = context};
	const int number = sample_count++;

	(void)signo, (void)info;
	if (number < SAMPLES && fuw_capture(&trace) == 0)
		last_frames[number] =
			(struct last_frame){(uintptr_t)pcs[trace.count - 1], trace.stop == FUW_STOP_COMPLETE};
}

void start_sampling(void)
{
	const struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 250}, {0, 250}}, NULL);
}

void stop_sampling(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

int samples(void)
{
	return sample_count;
}

struct last_frame sample_at(int number)
{
	return last_frames[number];
}
