/* Preloaded into a tracer: prints how many microseconds passed from each request to stop until the thread's release. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <time.h>
#include <unistd.h>

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Both tracers hold one thread at a time. */
long ptrace(enum __ptrace_request request, ...)
{
	static long (*real)(enum __ptrace_request, ...);
	static double start;
	va_list arguments;

	va_start(arguments, request);

	const pid_t tid = va_arg(arguments, pid_t);
	void *address = va_arg(arguments, void *), *data = va_arg(arguments, void *);

	va_end(arguments);
	if (!real)
		real = (long (*)(enum __ptrace_request, ...))dlsym(RTLD_NEXT, "ptrace");
	if (request == PTRACE_ATTACH || request == PTRACE_INTERRUPT)
		start = now_us();

	const double elapsed = now_us() - start;
	const long result = real(request, tid, address, data);

	if (request == PTRACE_DETACH)
		fprintf(stderr, "pause %d %.0f\n", tid, elapsed);
	return result;
}
