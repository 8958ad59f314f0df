/*
 * Preloaded into `fastunwind stack`: sends SIGUSR1 to the main thread once that is traced, so that the signal is in
 * the tracer's hands. With MEDDLE_DIE set, kills the tracer before it can pass the signal on. With MEDDLE_END set,
 * kills the process instead, once its first thread has been read.
 */
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

long ptrace(enum __ptrace_request request, ...)
{
	va_list arguments;
	siginfo_t info;

	va_start(arguments, request);

	const pid_t tid = va_arg(arguments, pid_t);
	void *address = va_arg(arguments, void *), *data = va_arg(arguments, void *);

	va_end(arguments);
	if (request == PTRACE_DETACH && getenv("MEDDLE_END"))
		kill(tid, SIGKILL);
	if (request == PTRACE_INTERRUPT && !getenv("MEDDLE_END") && tgkill(tid, tid, SIGUSR1) == 0)
		waitid(P_PID, (id_t)tid, &info, WSTOPPED | WNOWAIT | __WALL);
	if (request == PTRACE_DETACH && getenv("MEDDLE_DIE"))
		raise(SIGKILL);
	return syscall(SYS_ptrace, request, tid, address, data);
}
