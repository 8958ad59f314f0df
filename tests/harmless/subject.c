/* Does one thing, named by its first argument, that a preloaded library or a launcher could disturb. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(90)))

static char **arguments;
static volatile sig_atomic_t signals;
static pthread_barrier_t barrier;
void *volatile kept;

static void count_signal(int signo)
{
	signals += signo > 0;
}

/* Says when it is ready, and then how often each SIGTERM came until a SIGRTMIN, which is passed on after it. */
static void count_signals(void)
{
	sigset_t last;

	sigemptyset(&last);
	sigaddset(&last, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &last, NULL);
	signal(SIGTERM, count_signal);
	REQUIRE(write(STDOUT_FILENO, "r", 1) == 1);
	while (!signals)
		usleep(1000);
	REQUIRE(write(STDOUT_FILENO, "s", 1) == 1);
	while (sigwaitinfo(&last, NULL) < 0)
		continue;
	exit(signals);
}

/* Runs the other arguments as a job. Two signals that come close together merge, so the leader is held back. */
static void signal_job(void)
{
	const char *const how = *arguments++;
	int ends[2], status;
	char byte;

	REQUIRE(pipe2(ends, O_CLOEXEC) == 0);

	const pid_t leader = fork();

	if (leader == 0) {
		REQUIRE(strcmp(how, "session") == 0 ? setsid() > 0 : setpgid(0, 0) == 0);
		dup2(ends[1], STDOUT_FILENO);
		execvp(*arguments, arguments);
		_exit(91);
	}
	close(ends[1]);
	REQUIRE(read(ends[0], &byte, 1) == 1);
	if (strcmp(how, "leader") == 0) {
		kill(leader, SIGTERM);
	} else {
		kill(leader, SIGSTOP);
		waitpid(leader, &status, WUNTRACED);
		kill(-leader, SIGTERM);
	}
	REQUIRE(read(ends[0], &byte, 1) == 1);
	kill(leader, SIGCONT);
	kill(leader, SIGRTMIN);
	REQUIRE(waitpid(leader, &status, 0) == leader && WIFEXITED(status) && WEXITSTATUS(status) == 1);
}

/* Runs the other arguments, and from the command's first word on sends signals until they have ended. */
static void pester(void)
{
	static const int kinds[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGALRM, SIGPIPE};
	int ends[2];
	char byte;

	REQUIRE(pipe2(ends, O_CLOEXEC) == 0);

	const pid_t child = fork();

	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		execvp(*arguments, arguments);
		_exit(91);
	}
	close(ends[1]);
	REQUIRE(read(ends[0], &byte, 1) == 1);
	for (size_t i = 0; waitpid(child, NULL, WNOHANG) == 0; i++) {
		kill(child, kinds[i % (sizeof kinds / sizeof *kinds)]);
		usleep(500);
	}
}

static void show_signals(void)
{
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	for (int signo = 1; signo < 32; signo++) {
		struct sigaction action;

		sigaction(signo, NULL, &action);
		putchar("-bIB"[sigismember(&mask, signo) + 2 * (action.sa_handler == SIG_IGN)]);
	}
	putchar('\n');
	fflush(stdout);
}

/* Starts itself in each way, with our helper and without. */
static void *start_programs(void *arg)
{
	char *const words[] = {(char[]){"./subject"}, (char[]){"show_signals"}, NULL};
	char *const *const environments[] = {environ, (char *const[]){NULL}};
	pid_t child;

	show_signals();
	for (size_t i = 0; i < 2; i++) {
		REQUIRE(posix_spawn(&child, *words, NULL, NULL, words, environments[i]) == 0 && wait(NULL) == child);
		if (fork() == 0)
			_exit(execve(*words, words, environments[i]));
		wait(NULL);
		if (fork() == 0)
			_exit(fexecve(open(*words, O_RDONLY), words, environments[i]));
		wait(NULL);
	}
	REQUIRE(execlp("no such program", "x", NULL) < 0);
	show_signals();
	execle(*words, words[0], words[1], NULL, environ);
	return arg;
}

static void pass_signals_on(void)
{
	pthread_t thread;
	sigset_t all;

	for (int signo = 1; signo < 32; signo++)
		if (signo != SIGCHLD && signo % 2 == (**arguments == '1'))
			signal(signo, SIG_IGN);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	REQUIRE(pthread_create(&thread, NULL, start_programs, NULL) == 0);
	pthread_join(thread, NULL);
	exit(92);
}

/* Each signal is sent to the process and to the thread while all are blocked, and is then still there to take. */
static void wait_for_each(void)
{
	sigset_t all, one;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	for (int signo = 1; signo < 32; signo++) {
		sigemptyset(&one);
		sigaddset(&one, signo);
		if (signo == SIGKILL || signo == SIGSTOP)
			continue;
		REQUIRE(kill(getpid(), signo) == 0 && sigtimedwait(&one, NULL, &(struct timespec){0}) == signo);
		sigprocmask(SIG_SETMASK, &all, NULL);
		REQUIRE(raise(signo) == 0 && sigtimedwait(&one, NULL, &(struct timespec){0}) == signo);
	}
}

/* A signal that waited behind a full mask arrives once, whichever way it is let in. */
static void let_each_in(void)
{
	static const int kinds[] = {SIGTRAP, SIGSEGV, SIGBUS, SIGURG, SIGWINCH, SIGTERM};
	sigset_t all, one, others;

	sigfillset(&all);
	for (size_t i = 0; i < 3 * sizeof kinds / sizeof *kinds; i++) {
		const int signo = kinds[i / 3];

		sigemptyset(&one);
		sigaddset(&one, signo);
		others = all;
		sigdelset(&others, signo);
		signals = 0;
		signal(signo, count_signal);
		sigprocmask(SIG_SETMASK, &all, NULL);
		REQUIRE(kill(getpid(), signo) == 0 && signals == 0);
		if (i % 3 == 0)
			sigsuspend(&others);
		else
			sigprocmask(i % 3 == 1 ? SIG_UNBLOCK : SIG_SETMASK, i % 3 == 1 ? &one : &others, NULL);
		REQUIRE(signals == 1);
	}
}

static void *open_library(void *path)
{
	return dlopen(path, RTLD_NOW);
}

/* With fastunwind stopped, anything that waited for it would hang. */
static void load_unserved(void)
{
	pthread_t thread;
	void *library;
	int status;

	kill(getppid(), SIGSTOP);
	REQUIRE(pthread_create(&thread, NULL, open_library, *arguments) == 0);
	pthread_join(thread, &library);
	if (fork() == 0)
		_exit(!open_library((char[]){"libm.so.6"}));
	wait(&status);
	kill(getppid(), SIGCONT);
	REQUIRE(library && status == 0);
}

static void *reopen_library(void *path)
{
	for (;;)
		dlclose(open_library(path));
	return path;
}

/* The child opens nothing, since glibc's own state may be torn there. It captures, and forks in turn. */
static void fork_while_loading(void)
{
	pthread_t thread;
	int status;

	REQUIRE(pthread_create(&thread, NULL, reopen_library, *arguments) == 0);
	for (int i = 0; i < 60; i++) {
		if (fork() == 0) {
			kept = malloc(1);
			execv(fork() == 0 || wait(NULL) > 0 ? "/bin/true" : "", (char *[]){(char[]){"true"}, NULL});
			_exit(1);
		}
		REQUIRE(wait(&status) > 0 && status == 0);
	}
	_exit(0);
}

static void *work(const char *path)
{
	void *(*const step)(const char *) = (void *(*)(const char *))dlsym(dlopen(path, RTLD_NOW), "outer_step");

	REQUIRE(step);
	if (*path == '.' && strstr(path, "unpacked"))
		unlink(path);
	return step(arguments[1]);
}

/* Works in a copy of a library that has no name afterwards. */
static void load_nameless(void)
{
	char path[32] = "./unpacked.so";
	const int in_memory = strcmp(*arguments, "memfd") == 0, from = open("work.so", O_RDONLY);
	const int to = in_memory ? memfd_create("work", 0) : creat(path, 0700);

	while (sendfile(to, from, NULL, 1 << 20) > 0)
		continue;
	if (in_memory)
		snprintf(path, sizeof path, "/proc/self/fd/%d", to);
	else
		close(to);
	kept = work(path);
}

static void load(void)
{
	kept = work(*arguments);
}

static void *stand(void *arg)
{
	pthread_barrier_wait(&barrier);
	pause();
	return arg;
}

static int count_mappings(void)
{
	FILE *const maps = fopen("/proc/self/maps", "r");
	int count = 0;

	for (int byte; (byte = getc(maps)) != EOF;)
		count += byte == '\n';
	fclose(maps);
	return count;
}

/* Prints how many mappings the threads added. */
static void start_threads(void)
{
	enum { THREADS = 400 };
	const int before = count_mappings();
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		REQUIRE(pthread_create(&thread, &small, stand, NULL) == 0);
	pthread_barrier_wait(&barrier);
	printf("%d\n", count_mappings() - before);
}

/* Prints how many MiB are locked. */
static void lock_memory(void)
{
	char status[4096] = "";

	REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	kept = malloc(10);
	REQUIRE(read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) > 0);

	const long locked = strtol(strstr(status, "VmLck:") + 6, NULL, 10);

	REQUIRE(kept && locked > 500);
	printf("%ld\n", locked / 1024);
}

/* Prints how many MiB it can map. */
static void fill_address_space(void)
{
	size_t count = 0;

	while (count < 4096 && mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
		count++;
	dprintf(STDOUT_FILENO, "%zu\n", count);
	_exit(0);
}

int main(int argc, char **argv)
{
#define WAY(function)               \
	{                           \
#function, function \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		WAY(count_signals),	 WAY(wait_for_each),   WAY(let_each_in),   WAY(signal_job),	   WAY(pester),
		WAY(show_signals),	 WAY(pass_signals_on), WAY(load_unserved), WAY(load_nameless),	   WAY(load),
		WAY(fork_while_loading), WAY(start_threads),   WAY(lock_memory),   WAY(fill_address_space)};

	arguments = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
		if (strcmp(argv[1], ways[i].name) == 0) {
			ways[i].run();
			return 0;
		}
	return 93;
}
