/* The signals, threads, memory and generated code that cases set up. */
#include <sys/time.h>

#include "tests/scenarios/harness/harness.h"

enum { GUARD_SIZE = 64 * KIB, THREAD_SIZE = 2048 * KIB };

void on_signal(int signo, signal_handler *handler, int flags)
{
	struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};

	NEED(sigaction(signo, &action, NULL) == 0);
}

void mask_signal(int how, int signo)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signo);
	NEED(pthread_sigmask(how, &set, NULL) == 0);
}

void use_altstack(void *base, size_t size)
{
	stack_t stack = {.ss_sp = base, .ss_size = size, .ss_flags = base ? 0 : SS_DISABLE};

	NEED(sigaltstack(&stack, NULL) == 0);
}

void set_timer(long microseconds)
{
	struct itimerval interval = {{0, microseconds}, {0, microseconds}};

	NEED(setitimer(ITIMER_REAL, &interval, NULL) == 0);
}

char *guarded(size_t size)
{
	char *base = mmap(NULL, size + 2 * GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	NEED(base != MAP_FAILED && mprotect(base + GUARD_SIZE, size, PROT_READ | PROT_WRITE) == 0);
	return base + GUARD_SIZE;
}

pthread_t start_thread(void *(*body)(void *), void *arg, void *stack, size_t size)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	NEED((stack ? pthread_attr_setstack(&attributes, stack, size)
		    : pthread_attr_setstacksize(&attributes, THREAD_SIZE)) == 0);
	NEED(pthread_create(&thread, &attributes, body, arg) == 0);
	pthread_attr_destroy(&attributes);
	return thread;
}

void join_thread(pthread_t thread)
{
	NEED(pthread_join(thread, NULL) == 0);
}

void in_thread(void *(*body)(void *), void *arg)
{
	join_thread(start_thread(body, arg, NULL, 0));
}

FRAME void in_child(void *(*body)(void *), void *arg)
{
	pid_t child = fork();
	int status;

	NEED(child >= 0);
	if (!child) {
		ENTER();
		body(arg);
		_exit(0);
	}
	while (waitpid(child, &status, 0) < 0)
		NEED(errno == EINTR);
	if (status)
		fail("wrong: a child ended with wait status %#x", status);
}

void on_stack(void (*body)(void), char *top)
{
	struct chain own = chain;

	chain.count = 0;
	chain.bare = true;
	call_on_stack(body, top);
	chain = own;
}

long mapped_kib(void)
{
	char text[64] = "";
	int fd = open("/proc/self/statm", O_RDONLY);

	NEED(fd >= 0 && read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
	return strtol(text, NULL, 10) * (long)(PAGE / KIB);
}

shim *emit(const struct snippet *snippet, char *at)
{
	char *page = at - (uintptr_t)at % PAGE;

	NEED(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
	memcpy(at, snippet->code, snippet->size);
	NEED(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
	__builtin___clear_cache(at, at + snippet->size);
	return (shim *)at;
}
