/* habits NAME: one use of signals or memory that a preloaded sampler could spoil. It exits with 0 if all went well. */
#include "burn.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define SELF "/proc/self/exe"

static volatile sig_atomic_t handled;

static void count(int signo)
{
	(void)signo;
	handled++;
}

static void in_handler(void (*handler)(int), int flags, int blocks_all)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags};

	if (blocks_all)
		sigfillset(&action.sa_mask);
	EXPECT(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
}

static stack_t above_guard(size_t size)
{
	char *memory = mmap(NULL, 2 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	EXPECT(mprotect(memory, 1 << 16, PROT_NONE) == 0);
	return (stack_t){.ss_sp = memory + (1 << 16), .ss_size = size};
}

static void guarded_stack(size_t size)
{
	const stack_t stack = above_guard(size);

	EXPECT(sigaltstack(&stack, NULL) == 0);
}

#if defined(__x86_64__)
enum { SMALLEST_STACK = 2048 };
#else
enum { SMALLEST_STACK = 5120 };
#endif

static void small_stack(void)
{
	guarded_stack(SMALLEST_STACK);
	BURN(40);
}

static void unseen_small_stack(void)
{
	const stack_t stack = above_guard(SMALLEST_STACK);

	EXPECT(syscall(SYS_sigaltstack, &stack, NULL) == 0);
	BURN(40);
}

static void in_fiber(void)
{
	BURN(40);
}

static void small_fiber(void)
{
	static ucontext_t fiber, outside;

	guarded_stack(1 << 16);
	getcontext(&fiber);
	fiber.uc_stack = above_guard(1024);
	fiber.uc_link = &outside;
	makecontext(&fiber, in_fiber, 0);
	EXPECT(swapcontext(&outside, &fiber) == 0);
	BURN(40);
}

static void work(int signo)
{
	(void)signo;
	BURN(40);
}

static void work_on_small_stack(void)
{
	struct sigaction seen;

	BURN(1);
	guarded_stack(getauxval(AT_MINSIGSTKSZ) + 2048);
	in_handler(work, SA_ONSTACK, 0);
	EXPECT(sigaction(SIGUSR1, NULL, &seen) == 0 && !sigismember(&seen.sa_mask, SIGURG));
}

static void resets(void)
{
	const uint64_t default_action[4] = {0};

	for (int signo = 1; signo < 32; signo++)
		signal(signo, count);
	for (int signo = 1; signo < 32; signo++)
		sigset(signo, SIG_DFL);
	BURN(40);
	for (int signo = 1; signo < 32; signo++)
		syscall(SYS_rt_sigaction, signo, default_action, NULL, sizeof(uint64_t));
	BURN(20);
	EXPECT(!handled);
}

static void call_exec(int signo)
{
	work(signo);
	execve(SELF, (char *[]){"habits", "unblock", NULL}, (char *[]){NULL});
}

static void exec_in_handler(void)
{
	signal(SIGURG, count);
	in_handler(call_exec, 0, 1);
	EXPECT(!"exec");
}

static void unblock(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void call_waits(int signo)
{
	const struct timespec moment = {0, 1000000};
	sigset_t none, all;

	(void)signo;
	sigemptyset(&none);
	sigfillset(&all);
	BURN(12);
	EXPECT(ppoll(NULL, 0, &moment, &none) == 0);
	BURN(12);
	EXPECT(pselect(0, NULL, NULL, NULL, &moment, &none) == 0);
	BURN(12);
	EXPECT(epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, 1, &none) == 0);
	BURN(12);
	EXPECT(sigtimedwait(&all, NULL, &moment) < 0 && errno == EAGAIN);
}

static void wait_in_handler(void)
{
	in_handler(call_waits, 0, 1);
	signal(SIGURG, count);
	signal(SIGWINCH, count);
	in_handler(call_waits, 0, 1);
	EXPECT(!handled);
}

/* The usual way to wait for a signal, with the one that the sampler has moved to. */
static void wait_for_signal(void)
{
	sigset_t one, before;

	signal(SIGURG, count);
	signal(SIGWINCH, count);
	sigemptyset(&one);
	sigaddset(&one, SIGWINCH);
	sigprocmask(SIG_BLOCK, &one, &before);
	kill(getpid(), SIGWINCH);
	BURN(12);
	EXPECT(!handled && sigsuspend(&before) < 0 && handled == 1);
}

/* Ticks fall into the calls themselves, and a sample's signal is then taken before the one that is awaited. */
static void wait_all_the_time(void)
{
	sigset_t one, before;

	signal(SIGURG, count);
	signal(SIGWINCH, count);
	signal(SIGUSR1, count);
	sigemptyset(&one);
	sigaddset(&one, SIGUSR1);
	sigprocmask(SIG_BLOCK, &one, &before);
	for (int round = 1; round % 256 || microseconds(CLOCK_THREAD_CPUTIME_ID) < 200000; round++) {
		kill(getpid(), SIGUSR1);
		EXPECT((round % 2 ? sigsuspend(&before) : ppoll(NULL, 0, NULL, &before)) < 0 && handled == round);
	}
}

/* As postgres wakes its processes. */
static void signal_descriptor(void)
{
	struct signalfd_siginfo info;
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, SIGURG);
	sigprocmask(SIG_BLOCK, &one, NULL);

	const int fd = signalfd(-1, &one, SFD_NONBLOCK);

	for (int round = 0; round < 3; round++) {
		kill(getpid(), SIGURG);
		BURN(12);
		EXPECT(read(fd, &info, sizeof info) == sizeof info && info.ssi_code == SI_USER);
		EXPECT(read(fd, &info, sizeof info) < 0);
	}
}

static void inherited(void)
{
	struct sigaction action;
	sigset_t mask;

	EXPECT(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGURG) && !sigismember(&mask, SIGWINCH));
	EXPECT(sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_IGN);
}

static void pass_on_settings(void)
{
	char *const words[] = {"habits", "inherited", NULL};
	sigset_t one;
	pid_t child;
	int status;

	sigemptyset(&one);
	sigaddset(&one, SIGURG);
	sigprocmask(SIG_BLOCK, &one, NULL);
	signal(SIGURG, SIG_IGN);
	EXPECT(posix_spawn(&child, SELF, NULL, NULL, words, environ) == 0 && wait(&status) == child && status == 0);
	EXPECT(execv("/", words) < 0);
	BURN(40);
	execve(SELF, words, (char *[]){NULL});
	EXPECT(!"exec");
}

static long count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	long lines = 0;

	for (int byte; (byte = getc(maps)) != EOF;)
		lines += byte == '\n';
	fclose(maps);
	return lines;
}

static void *stay(void *barrier)
{
	burn_us(200);
	pthread_barrier_wait(barrier);
	pause();
	return NULL;
}

/* All threads have their stacks in one mapping. */
static void many_threads(void)
{
	enum { THREADS = 200, STACK_SIZE = 1 << 17 };
	char(*stacks)[STACK_SIZE] = aligned_alloc(STACK_SIZE, THREADS * STACK_SIZE);
	const long before = count_mappings();
	pthread_barrier_t barrier;
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	pthread_attr_init(&attributes);
	for (int i = 0; i < THREADS; i++)
		EXPECT(pthread_attr_setstack(&attributes, stacks[i], STACK_SIZE) == 0 &&
		       pthread_create(&thread, &attributes, stay, &barrier) == 0);
	pthread_barrier_wait(&barrier);
	EXPECT(count_mappings() - before < 20);
}

/* The address space is what `ulimit -v` limits, and what mlockall() makes resident. */
static void little_space(void)
{
	FILE *status = fopen("/proc/self/statm", "r");
	long pages = 0;

	BURN(40);
	EXPECT(fscanf(status, "%ld", &pages) == 1 && pages * sysconf(_SC_PAGESIZE) < 24 << 20);
}

int main(int argc, char **argv)
{
	/* clang-format off */
#define HABIT(name) {#name, name}
	/* clang-format on */
	static const struct {
		const char *name;
		void (*run)(void);
	} habits[] = {HABIT(small_stack),
		      HABIT(work_on_small_stack),
		      HABIT(resets),
		      HABIT(exec_in_handler),
		      HABIT(unblock),
		      HABIT(wait_in_handler),
		      HABIT(wait_for_signal),
		      HABIT(signal_descriptor),
		      HABIT(inherited),
		      HABIT(pass_on_settings),
		      HABIT(many_threads),
		      HABIT(little_space),
		      HABIT(unseen_small_stack),
		      HABIT(small_fiber),
		      HABIT(wait_all_the_time)};

	for (size_t i = 0; argc > 1 && i < sizeof habits / sizeof *habits; i++)
		if (strcmp(argv[1], habits[i].name) == 0) {
			habits[i].run();
			return 0;
		}
	return 2;
}
