/* fuw_backtrace_context() on a thread that the host has suspended itself, wherever it was. */
#include "tests/support/unit.h"
#include "tests/thread/target.h"

#include <fastunwind.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

static sem_t stopped, resumed;
static const void *stopped_context;

static void on_suspend(int signo, siginfo_t *info, void *context)
{
	(void)signo;
	(void)info;
	stopped_context = context;
	sem_post(&stopped);
	sem_wait(&resumed);
}

START_TEST(inside_malloc_and_inside_dlopen)
{
	struct target target = {.work = _i ? work_in_dlopen : work_in_malloc, .depth = 3};
	int whole = 0, inside = 0, rounds = 0;

	sem_init(&stopped, 0, 0);
	sem_init(&resumed, 0, 0);
	sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_suspend, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
	target_start(&target);
	/* Nothing in this loop may allocate, as Check's assertions do. */
	for (; inside < 50 && rounds < 20000; rounds++) {
		void *pcs[MAX_FRAMES];

		pthread_kill(target.thread, SIGUSR1);
		sem_wait(&stopped);

		const ssize_t count = (ssize_t)fuw_backtrace_context(stopped_context, pcs, MAX_FRAMES);

		sem_post(&resumed);
		whole += is_stack_of(&target, pcs, count);
		/* Above the callers lie the target's loop, its work, and at least one function of libc. */
		inside += is_stack_of(&target, pcs, count) && count >= target.caller_count + 3;
		usleep(100);
	}
	target_end(&target);
	ck_assert_int_eq(inside, 50);
	/* A library's _init and _fini have no unwind data. */
	ck_assert_int_ge(whole, _i ? rounds * 7 / 10 : rounds);
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("suspended threads");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 120);
	tcase_add_loop_test(all, inside_malloc_and_inside_dlopen, 0, 2);
	suite_add_tcase(suite, all);
	return suite;
}
