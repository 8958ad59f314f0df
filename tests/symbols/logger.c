/* Logs the stack of a signal handler both as a raw trace and as glibc does. */
#include <fastunwind.h>

#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { DEPTH = 64 };

void handler(int signal)
{
	void *pcs[DEPTH];
	uint8_t flags[DEPTH];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .flags = flags, .max = DEPTH};

	(void)signal;
	fuw_capture(&trace); /* CAPTURE */
	fuw_write_trace(STDOUT_FILENO, &trace);
	backtrace_symbols_fd(pcs, backtrace(pcs, DEPTH), STDERR_FILENO); /* BACKTRACE */
	_exit(0);
}

/* Its first instruction faults, so one byte back lies another function. */
static __attribute__((noinline)) void fault(void)
{
	__builtin_trap(); /* FAULT */
}

int main(void)
{
	void (*volatile call)(void) = fault;

	signal(SIGILL, handler);
	signal(SIGTRAP, handler);
	call(); /* CALL */
	return 1;
}
