#include <fastunwind.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static void *pcs[64];
static volatile sig_atomic_t count;

static void on_tick(int signo, siginfo_t *info, void *context)
{
	(void)signo, (void)info;
	count = (sig_atomic_t)fuw_backtrace_context(context, pcs, 64);
}

int main(void)
{
	const struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO};
	const struct itimerval once = {.it_value.tv_usec = 1000};

	sigaction(SIGPROF, &action, NULL);
	setitimer(ITIMER_PROF, &once, NULL);
	while (!count)
		continue;
	for (int i = 0; i < count; i++)
		printf("%p\n", pcs[i]);
	return 0;
}
