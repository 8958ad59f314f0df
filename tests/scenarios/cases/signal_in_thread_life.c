/* A fast timer lands in threads that do nothing but start and end. Each trace reaches the thread's first frame. */
// needs: new-glibc plain
#include "tests/scenarios/harness/harness.h"

enum { SAMPLES = 1000 };

static atomic_int samples;
static void *first_frame;

static void on_timer(int signo, siginfo_t *info, void *uc)
{
	struct trace trace;

	(void)signo, (void)info;
	TAKE_CONTEXT(trace, uc);
	EXPECT(trace.count > 0 && trace.pcs[0] == (void *)CONTEXT_PC(uc));
	if (trace.pcs[trace.count - 1] != first_frame)
		fail("wrong: the trace from %p ends at %p", trace.pcs[0], trace.pcs[trace.count - 1]);
	samples++;
}

static void *find_first_frame(void *arg)
{
	struct trace trace;

	TAKE(trace);
	first_frame = trace.pcs[trace.count - 1];
	NEED(trace.count > 2 && is_in_libc(first_frame));
	return arg;
}

static pthread_key_t key;

static void *short_life(void *arg)
{
	pthread_setspecific(key, malloc(64));
	return arg;
}

void test(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t none;

	in_thread(find_first_frame, NULL);
	sigemptyset(&none);
	NEED(pthread_key_create(&key, free) == 0);
	NEED(pthread_attr_init(&attributes) == 0 && pthread_attr_setsigmask_np(&attributes, &none) == 0);
	mask_signal(SIG_BLOCK, SIGALRM);
	on_signal(SIGALRM, on_timer, SA_RESTART);
	set_timer(200);
	while (samples < SAMPLES) {
		NEED(pthread_create(&thread, &attributes, short_life, NULL) == 0);
		join_thread(thread);
	}
}
