/* fuw_backtrace_thread(), fuw_backtrace_threads() and fuw_set_thread_signal(), through the shared library. */
#include "tests/support/unit.h"
#include "tests/thread/target.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fastunwind.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static atomic_int wrong_answers;

static bool has_frame_of_ours(void *const *pcs, ssize_t count)
{
	Dl_info info;

	for (ssize_t i = 0; i < count; i++)
		if (dladdr(pcs[i], &info) && strstr(info.dli_fname, "/libfastunwind.so"))
			return true;
	return false;
}

static bool answers(const struct target *target)
{
	void *pcs[MAX_FRAMES];

	return is_stack_of(target, pcs, fuw_backtrace_thread(target->tid, pcs, MAX_FRAMES, PATIENCE_MS));
}

static void spin_at_one_place(struct target *target)
{
	(void)target;
#ifdef __x86_64__
	__asm__ volatile(".globl spinning\nspinning: jmp spinning");
#else
	__asm__ volatile(".globl spinning\nspinning: b spinning");
#endif
}

START_TEST(the_first_address_is_the_interrupted_instruction)
{
	extern char spinning[];
	static struct target target = {.work = spin_at_one_place, .depth = 5};
	void *pcs[MAX_FRAMES], *two[3] = {0};
	ssize_t count;

	target_start(&target);
	do
		count = fuw_backtrace_thread(target.tid, pcs, MAX_FRAMES, -1);
	while (count > 0 && pcs[0] != spinning);
	ck_assert(is_stack_of(&target, pcs, count));
	ck_assert_int_eq(count, target.caller_count + 2);
	ck_assert_int_eq(fuw_backtrace_thread(target.tid, two, 2, -1), 2);
	ck_assert(two[0] == pcs[0] && two[1] == pcs[1] && !two[2]);
	ck_assert_int_eq(fuw_backtrace_thread(target.tid, NULL, 0, -1), 0);
}

static void work_in_stdio(struct target *target)
{
	flockfile(stderr);
	work_idly(target);
	funlockfile(stderr);
}

static int stay_in_loader(struct dl_phdr_info *module, size_t size, void *target)
{
	(void)module;
	(void)size;
	while (!((struct target *)target)->stop)
		work_idly(target);
	return 1;
}

static void work_under_loader_lock(struct target *target)
{
	dl_iterate_phdr(stay_in_loader, target);
}

START_TEST(whichever_lock_the_target_holds)
{
	void (*const works[])(struct target *) = {work_in_malloc, work_in_stdio, work_under_loader_lock,
						  work_in_dlopen};
	struct target target = {.work = works[_i]};
	int right = 0;

	target_start(&target);
	for (int i = 0; i < 100; i++) {
		void *pcs[MAX_FRAMES];
		const ssize_t count = fuw_backtrace_thread(target.tid, pcs, MAX_FRAMES, PATIENCE_MS);

		ck_assert_int_gt(count, 0);
		right += is_stack_of(&target, pcs, count);
	}
	target_end(&target);
	/* A library's _init and _fini have no unwind data. */
	ck_assert_int_ge(right, target.work == work_in_dlopen ? 70 : 100);
}

static void *ask_often(void *target)
{
	for (int i = 0; i < 10; i++)
		wrong_answers += !answers(target);
	return NULL;
}

START_TEST(many_callers_at_once)
{
	struct target targets[] = {{.work = work_idly, .depth = 1}, {.work = work_idly, .depth = 9}};
	pthread_t callers[200];

	for (int i = 0; i < 2; i++)
		target_start(&targets[i]);
	for (int i = 0; i < 200; i++)
		ck_assert_int_eq(pthread_create(&callers[i], NULL, ask_often, &targets[i % 2]), 0);
	for (int i = 0; i < 200; i++)
		pthread_join(callers[i], NULL);
	for (int i = 0; i < 2; i++)
		target_end(&targets[i]);
	ck_assert_int_eq(wrong_answers, 0);
}

static atomic_int exchanges;

static void ask_the_other(struct target *target)
{
	const struct target *other = target->arg;
	void *pcs[MAX_FRAMES];

	if (!other->tid)
		return;

	const ssize_t count = fuw_backtrace_thread(other->tid, pcs, MAX_FRAMES, PATIENCE_MS);

	if ((!is_stack_of(other, pcs, count) || has_frame_of_ours(pcs, count)) && !other->stop)
		wrong_answers++;
	exchanges++;
}

START_TEST(two_threads_ask_for_each_other)
{
	struct target pair[2] = {{.work = ask_the_other, .arg = &pair[1]},
				 {.work = ask_the_other, .arg = &pair[0], .depth = 3}};

	for (int i = 0; i < 2; i++)
		target_start(&pair[i]);
	while (exchanges < 300)
		usleep(1000);
	for (int i = 0; i < 2; i++)
		target_end(&pair[i]);
	ck_assert_int_eq(wrong_answers, 0);
}

static void mask_all(int how)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(how, &all, NULL);
}

START_TEST(the_callers_own_id_needs_no_signal)
{
	void *ours[MAX_FRAMES], *truth[MAX_FRAMES];
	const int depth = backtrace(truth, MAX_FRAMES);

	mask_all(SIG_BLOCK);

	const ssize_t count = fuw_backtrace_thread(gettid(), ours, MAX_FRAMES, 0);

	ck_assert(count > 2 && count <= depth && ours[1] == __builtin_return_address(0));
	ck_assert_mem_eq(ours + 1, truth + depth - count + 1, (count - 1) * sizeof *ours);
}

START_TEST(a_thread_that_has_gone)
{
	struct target target = {.work = work_idly};
	void *pcs[MAX_FRAMES];

	target_start(&target);
	target_end(&target);
	errno = EDOM;

	const ssize_t results[] = {fuw_backtrace_thread(target.tid, pcs, MAX_FRAMES, -1),
				   fuw_backtrace_thread(0, pcs, MAX_FRAMES, -1),
				   fuw_backtrace_thread(INT32_MAX, pcs, MAX_FRAMES, -1),
				   fuw_backtrace_thread(gettid(), NULL, 1, -1), errno};

	ck_assert_mem_eq(results, ((ssize_t[]){-ESRCH, -ESRCH, -ESRCH, -EINVAL, EDOM}), sizeof results);
}

static void start_blocking(struct target *target)
{
	mask_all(SIG_BLOCK);
	target_start(target);
	mask_all(SIG_UNBLOCK);
}

static void end_when_asked(struct target *target)
{
	sigset_t pending;

	work_idly(target);
	sigpending(&pending);
	target->stop = sigismember(&pending, SIGURG);
}

START_TEST(a_thread_that_ends_without_answering)
{
	struct target target = {.work = end_when_asked};

	start_blocking(&target);
	ck_assert_int_eq(fuw_backtrace_thread(target.tid, NULL, 0, -1), -ESRCH);
	target_end(&target);
}

static void *outlive_main(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	_exit(fuw_backtrace_thread(getpid(), NULL, 0, PATIENCE_MS) != -ESRCH);
}

START_TEST(a_main_thread_that_has_ended)
{
	pthread_t thread;

	pthread_create(&thread, NULL, outlive_main, (void *)pthread_self());
	pthread_exit(NULL);
}

static atomic_bool may_answer;

static void unblock_when_told(struct target *target)
{
	if (may_answer)
		mask_all(SIG_UNBLOCK);
	work_idly(target);
}

START_TEST(a_blocked_signal_times_out_and_the_late_answer_is_dropped)
{
	struct target target = {.work = unblock_when_told};
	/* Any write to this would be fatal. */
	void **pcs = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec start, end;

	start_blocking(&target);
	clock_gettime(CLOCK_MONOTONIC, &start);
	ck_assert_int_eq(fuw_backtrace_thread(target.tid, pcs, MAX_FRAMES, 30), -ETIMEDOUT);
	clock_gettime(CLOCK_MONOTONIC, &end);
	ck_assert_int_ge((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec, 30000000);
	may_answer = true;
	ck_assert(answers(&target));
	target_end(&target);
}

/* With no time to wait, callers give up at every stage of an answer, and their requests are reused at once. */
START_TEST(answers_that_race_with_the_deadline)
{
	struct target targets[] = {{.work = work_idly, .depth = 100}, {.work = work_idly, .depth = 2}};
	static void *pcs[2000];

	for (int i = 0; i < 2; i++)
		target_start(&targets[i]);
	for (int i = 0; i < 3000; i++) {
		pcs[0] = NULL;

		const ssize_t count = fuw_backtrace_thread(targets[i % 2].tid, pcs, i % 3 ? MAX_FRAMES : 2000, 0);

		wrong_answers += count == -ETIMEDOUT ? pcs[0] != NULL : !is_stack_of(&targets[i % 2], pcs, count);
	}
	for (int i = 0; i < 2; i++) {
		ck_assert(answers(&targets[i]));
		target_end(&targets[i]);
	}
	ck_assert_int_eq(wrong_answers, 0);
}

static void host_handler(int signo)
{
	wrong_answers += signo;
}

START_TEST(a_handler_of_the_hosts_is_kept)
{
	struct target target = {.work = work_idly};

	target_start(&target);
	/* The host's handler comes before ours, or replaces it. */
	if (_i)
		ck_assert(answers(&target));
	signal(SIGURG, host_handler);
	ck_assert_int_eq(fuw_backtrace_thread(target.tid, NULL, 0, -1), -EBUSY);
	ck_assert_int_eq(fuw_set_thread_signal(SIGURG), -EBUSY);
	ck_assert_int_eq(fuw_set_thread_signal(SIGRTMIN + 3), 0);
	for (const int *bad = (const int[]){-1, 0, SIGKILL, SIGSEGV, SIGRTMIN - 1, 65, 99}; *bad != 99; bad++)
		ck_assert_int_eq(fuw_set_thread_signal(*bad), -EINVAL);
	ck_assert(answers(&target));
	ck_assert(signal(SIGURG, SIG_DFL) == host_handler);
	ck_assert_int_eq(wrong_answers, 0);
	target_end(&target);
}

static void read_a_byte(struct target *target)
{
	char byte;

	errno = EDOM;
	wrong_answers += read(*(int *)target->arg, &byte, 1) != 1 || errno != EDOM;
	target->stop = true;
}

START_TEST(a_read_is_restarted)
{
	int ends[2];
	struct target target = {.work = read_a_byte, .arg = ends};

	ck_assert_int_eq(pipe(ends), 0);
	target_start(&target);
	for (int i = 0; i < 20; i++, usleep(500))
		ck_assert(answers(&target));
	ck_assert_int_eq(write(ends[1], "", 1), 1);
	target_end(&target);
	ck_assert_int_eq(wrong_answers, 0);
}

enum { CROWD = 40 };

static int tick_off(void *arg, pid_t tid, void *const *pcs, ssize_t count)
{
	struct target *crowd = arg;

	wrong_answers += has_frame_of_ours(pcs, count);
	exchanges++;
	for (int i = 0; i < CROWD; i++)
		if (crowd[i].tid == tid && (i ? is_stack_of(&crowd[i], pcs, count) : count == -ETIMEDOUT))
			crowd[i].arg = crowd;
	return 0;
}

static int stop_at_once(void *arg, pid_t tid, void *const *pcs, ssize_t count)
{
	(void)tid;
	(void)pcs;
	(void)count;
	return ++*(int *)arg + 6;
}

START_TEST(all_threads_are_visited)
{
	static struct target crowd[CROWD];
	void *pcs[MAX_FRAMES];
	int visits = 0;

	for (int i = 0; i < CROWD; i++) {
		crowd[i] = (struct target){.work = work_idly, .depth = i};
		(i ? target_start : start_blocking)(&crowd[i]);
	}
	ck_assert_int_eq(fuw_backtrace_threads(pcs, MAX_FRAMES, 2000, tick_off, crowd), 0);
	ck_assert_int_eq(fuw_backtrace_threads(pcs, MAX_FRAMES, 0, stop_at_once, &visits), 7);
	ck_assert_int_eq(fuw_backtrace_threads(pcs, MAX_FRAMES, 0, NULL, NULL), -EINVAL);
	ck_assert_int_eq(exchanges, CROWD + 1);
	ck_assert_int_eq(wrong_answers, 0);
	for (int i = 0; i < CROWD; i++) {
		ck_assert_ptr_eq(crowd[i].arg, crowd);
		target_end(&crowd[i]);
	}
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("other threads");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 120);
	tcase_add_test(all, the_first_address_is_the_interrupted_instruction);
	tcase_add_loop_test(all, whichever_lock_the_target_holds, 0, 4);
	tcase_add_test(all, many_callers_at_once);
	tcase_add_test(all, two_threads_ask_for_each_other);
	tcase_add_test(all, the_callers_own_id_needs_no_signal);
	tcase_add_test(all, a_thread_that_has_gone);
	tcase_add_test(all, a_thread_that_ends_without_answering);
	tcase_add_test(all, a_main_thread_that_has_ended);
	tcase_add_test(all, a_blocked_signal_times_out_and_the_late_answer_is_dropped);
	tcase_add_test(all, answers_that_race_with_the_deadline);
	tcase_add_loop_test(all, a_handler_of_the_hosts_is_kept, 0, 2);
	tcase_add_test(all, a_read_is_restarted);
	tcase_add_test(all, all_threads_are_visited);
	suite_add_tcase(suite, all);
	return suite;
}
