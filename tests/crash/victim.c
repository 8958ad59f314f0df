/* Crashes in the way that its argument names. With -DLINKED it installs the crash handlers itself. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#ifdef LINKED
#include <fastunwind.h>
#define COVER_PROCESS() fuw_crash_install(STDERR_FILENO)
#define COVER_THREAD() fuw_crash_install_thread()
#else
#define COVER_PROCESS() 0
#define COVER_THREAD() 0
#endif

#define FRAME __attribute__((noinline, no_sanitize("address", "undefined")))
#define REQUIRE(condition) ((condition) ? (void)0 : _exit(90))

/* NOLINTBEGIN(clang-analyzer-*): the faults are the point */
static int *volatile nowhere = (int *)16;
static volatile int zero, sink, forever = 1;
static pthread_barrier_t barrier;
static sigjmp_buf recovery;
static struct sigaction earlier;

static inline __attribute__((always_inline, no_sanitize("address", "undefined"))) void poke(void)
{
	*nowhere = 1; /* the faulting line */
}

FRAME static void null_write(void)
{
	poke();
	sink++;
}

FRAME static void null_call(void)
{
	void (*volatile function)(void) = NULL;

	function();
	sink++;
}

FRAME static void read_only(void)
{
	*(volatile char *)mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}

FRAME static void bus(void)
{
	sink = *(volatile int *)mmap(NULL, 4, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
}

FRAME static void illegal(void)
{
#ifdef __x86_64__
	__asm__ volatile("ud2");
#else
	__asm__ volatile(".inst 0");
#endif
}

FRAME static void trap(void)
{
#ifdef __x86_64__
	__asm__ volatile("int3; nop");
#else
	__asm__ volatile("brk 0");
#endif
}

/* AArch64 divides by zero without a trap. */
FRAME static void divide(void)
{
	sink = forever / zero;
	raise(SIGFPE);
}

FRAME static void aborts(void)
{
	abort();
}

static void pong(void);

FRAME static void ping(void)
{
	if (forever)
		pong();
	sink++;
}

FRAME static void pong(void)
{
	if (forever)
		ping();
	sink--;
}

FRAME static void overflow(void)
{
	ping();
	sink++;
}

/* Three call sites in a random order leave nothing to fold. */
FRAME static void wander(void)
{
	const long way = random() % 3;

	if (way == 0) {
		wander();
		sink += 1;
	} else if (way == 1 && forever) {
		wander();
		sink *= 3;
	} else if (forever) {
		wander();
		sink ^= 5;
	}
}

FRAME static void *worker(void *job)
{
	REQUIRE(COVER_THREAD() == 0);
	pthread_setname_np(pthread_self(), "Worker 1");
	pthread_barrier_wait(&barrier);
	((void (*)(void))job)();
	return NULL;
}

static void in_threads(unsigned count, void (*job)(void))
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, count);
	while (count--)
		pthread_create(&thread, NULL, worker, job);
	pthread_join(thread, NULL);
}

static void thread_overflow(void)
{
	in_threads(1, overflow);
}

static int iso_worker(void *arg)
{
	overflow();
	return arg != NULL;
}

static void iso_overflow(void)
{
	thrd_t thread;

	thrd_create(&thread, iso_worker, NULL);
	thrd_join(thread, NULL);
}

static void two_threads(void)
{
	in_threads(2, overflow);
}

static void many_threads(void)
{
	in_threads(20, null_write);
}

static void masked_thread(void)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	in_threads(1, null_write);
}

FRAME static void double_free(void)
{
	char *volatile block = malloc(40);

	free(block);
	free(block);
	sink++;
}

/* Breaks a link of the unsorted bin, which malloc() follows with its arena locked. */
FRAME static void corrupt_heap(void)
{
	void *volatile *volatile block = malloc(4000);
	void *volatile fence = malloc(4000);

	free((void *)block);
	block[1] = nowhere;
	fence = malloc(5000);
	sink = fence != NULL;
}

static void in_malloc(void)
{
	in_threads(1, corrupt_heap);
}

FRAME static void in_loader(void)
{
	sink = dlsym(nowhere, "name") != NULL;
}

FRAME static void in_plugin(void)
{
	sink = dlopen("./plugin.so", RTLD_NOW) != NULL;
}

static void in_child(void)
{
	int status;

	if (fork() == 0)
		null_write();
	wait(&status);
	exit(WTERMSIG(status) == SIGSEGV ? 7 : 8);
}

static void closes_all(void)
{
	for (int fd = 0; fd < 64; fd++)
		close(fd);
	clearenv();
	null_write();
}

static void exhausted(void)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16});
	while (open("/dev/null", O_RDONLY) >= 0)
		continue;
	setrlimit(RLIMIT_AS, &(struct rlimit){1, 1});
	null_write();
}

static void say(void)
{
	REQUIRE(write(STDOUT_FILENO, "handled\n", 8) == 8);
}

static void on_fault_return(int signo)
{
	(void)signo;
	say();
}

static void on_fault_recover(int signo)
{
	say();
	siglongjmp(recovery, signo);
}

static void on_fault_exit(int signo)
{
	say();
	_exit(signo + 30);
}

static void on_fault_reset(int signo)
{
	say();
	signal(signo, SIG_DFL);
}

static void on_fault_raise(int signo)
{
	on_fault_reset(signo);
	raise(signo);
}

static void on_fault_restore(int signo, siginfo_t *info, void *context)
{
	REQUIRE(context && info->si_addr == nowhere);
	say();
	sigaction(signo, &earlier, NULL);
	raise(signo);
}

static void recovers(void)
{
	if (!sigsetjmp(recovery, 1))
		null_write();
}

static void restores(void)
{
	const struct sigaction action = {.sa_sigaction = on_fault_restore, .sa_flags = SA_SIGINFO | SA_NODEFER};

	sigaction(SIGSEGV, &action, &earlier);
	null_write();
}

static void sees_own_handlers(void)
{
	struct sigaction action = {.sa_handler = on_fault_exit, .sa_flags = SA_RESETHAND}, old;

	sigaction(SIGBUS, &action, &old);
	REQUIRE(old.sa_handler == SIG_DFL);
	/* Spawners reset handlers in the child, whose memory is the parent's. */
	if (vfork() == 0) {
		signal(SIGBUS, SIG_DFL);
		_exit(0);
	}
	sigaction(SIGBUS, NULL, &old);
	REQUIRE(old.sa_handler == on_fault_exit && (old.sa_flags & (SA_RESETHAND | SA_SIGINFO)) == SA_RESETHAND);
	REQUIRE(signal(SIGBUS, SIG_IGN) == on_fault_exit && signal(SIGBUS, SIG_DFL) == SIG_IGN);
}

static uintptr_t frame_of_fault;

/* Makes the page writable and returns, as a garbage collector's barrier does. A nested signal uses the spare stack. */
static void on_fault_mend(int signo, siginfo_t *info, void *context)
{
	stack_t stack;

	REQUIRE(signo == SIGSEGV && frame_of_fault - (uintptr_t)context < 1 << 16);
	REQUIRE(frame_of_fault - (uintptr_t)&stack < 1 << 16 && sigaltstack(NULL, &stack) == 0);
	REQUIRE(stack.ss_flags == SS_DISABLE && raise(SIGUSR1) == 0);
	mprotect(info->si_addr, 1, PROT_READ | PROT_WRITE);
}

static void mends(void)
{
	struct sigaction action = {.sa_sigaction = on_fault_mend, .sa_flags = SA_SIGINFO};
	volatile char *const page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	frame_of_fault = (uintptr_t)__builtin_frame_address(0);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_fault_return, .sa_flags = SA_ONSTACK}, NULL);
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGSEGV, NULL, &action);
	REQUIRE(action.sa_sigaction == on_fault_mend && !(action.sa_flags & SA_ONSTACK));

	/* It lies in a vector register across the fault. */
	const double kept = sink + 0.5;

	__asm__ volatile("" ::: "memory");
	*page = 1;
	REQUIRE(*page == 1 && kept == sink + 0.5);
}

static void *stand(void *arg)
{
	pthread_barrier_wait(&barrier);
	for (;;)
		pause();
	return arg;
}

static void in_company(void)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 4);
	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, stand, NULL);
	pthread_barrier_wait(&barrier);
	usleep(300000);
	null_write();
}

static void ignores(void)
{
	signal(SIGSEGV, SIG_IGN);
	null_write();
}

static void stuck_reader(void)
{
	int ends[2];

	REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
	while (write(ends[1], ends, sizeof ends) > 0)
		continue;
	fcntl(ends[1], F_SETFL, 0);
	dup2(ends[1], STDERR_FILENO);
	null_write();
}

static void gone_reader(void)
{
	int ends[2];

	REQUIRE(pipe(ends) == 0);
	close(ends[0]);
	dup2(ends[1], STDERR_FILENO);
	trap();
}

/* Exits as soon as the other thread's report has begun. */
static void exit_race(void)
{
	pthread_t thread;
	int ends[2];
	char first;

	REQUIRE(pipe(ends) == 0);
	dup2(ends[1], STDERR_FILENO);
	pthread_barrier_init(&barrier, NULL, 1);
	pthread_create(&thread, NULL, worker, overflow);
	exit(read(ends[0], &first, 1) != 1);
}

static int mapping_count(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int count = 0;

	for (int byte; (byte = getc(maps)) != EOF;)
		count += byte == '\n';
	fclose(maps);
	return count;
}

static void nothing(void)
{
}

static void churn(void)
{
	const int before = mapping_count();

	for (int i = 0; i < 200; i++)
		in_threads(1, nothing);
	REQUIRE(mapping_count() < before + 100);
}

/* clang-format off */
#define PLAIN(function) {#function, function, NULL, 0, 0}
static const struct {
	const char *name;
	void (*run)(void);
	void (*handler)(int signo);
	int signo, flags;
} ways[] = {
	PLAIN(null_write), PLAIN(null_call), PLAIN(read_only), PLAIN(bus), PLAIN(illegal), PLAIN(trap), PLAIN(divide),
	PLAIN(aborts), PLAIN(overflow), PLAIN(wander), PLAIN(thread_overflow), PLAIN(iso_overflow), PLAIN(two_threads),
	PLAIN(many_threads), PLAIN(masked_thread), PLAIN(double_free), PLAIN(in_malloc), PLAIN(in_loader),
	PLAIN(in_plugin), PLAIN(in_child), PLAIN(closes_all), PLAIN(exhausted), PLAIN(restores), PLAIN(ignores),
	PLAIN(sees_own_handlers), PLAIN(stuck_reader), PLAIN(gone_reader), PLAIN(exit_race), PLAIN(churn),
	PLAIN(mends), PLAIN(in_company),
	{"handler_without_stack", overflow, on_fault_exit, SIGSEGV, 0},
	{"thread_handler_without_stack", thread_overflow, on_fault_exit, SIGSEGV, 0},
	{"handler_recovers", recovers, on_fault_recover, SIGSEGV, 0},
	{"handler_exits", null_write, on_fault_exit, SIGSEGV, 0},
	{"handler_resets", null_write, on_fault_reset, SIGSEGV, 0},
	{"handler_raises", null_write, on_fault_raise, SIGSEGV, 0},
	{"handler_runs_once", null_write, on_fault_return, SIGSEGV, SA_RESETHAND},
	{"handler_of_abort", aborts, on_fault_return, SIGABRT, 0},
	{"handler_of_overflow", overflow, on_fault_raise, SIGSEGV, SA_ONSTACK},
};
/* clang-format on */

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++) {
		const struct sigaction action = {.sa_handler = ways[i].handler, .sa_flags = ways[i].flags};

		if (strcmp(argv[1], ways[i].name) != 0)
			continue;
		if (ways[i].handler)
			sigaction(ways[i].signo, &action, NULL);
		REQUIRE(COVER_PROCESS() == 0 && COVER_PROCESS() == 0);
		ways[i].run();
		return 0;
	}
	return 91;
}
/* NOLINTEND(clang-analyzer-*) */
