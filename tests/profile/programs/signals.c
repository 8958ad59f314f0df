/* Uses the sampler's signal, and the profiling timer, for its own ends. */
#include "burn.h"

#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t urgent, ticks;

static void on_urgent(int signo, siginfo_t *info, void *context)
{
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	EXPECT(signo == SIGURG && info->si_pid == getpid() && context);
	EXPECT(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2));
	urgent++;
}

static void on_tick(int signo)
{
	ticks += signo == SIGPROF;
}

static OWN_FRAME void with_own_handler(void)
{
	errno = EDOM;
	BURN(100);
	EXPECT(errno == EDOM);
}

int main(void)
{
	struct sigaction action = {.sa_sigaction = on_urgent, .sa_flags = SA_SIGINFO}, old;
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, SIGURG);
	sigprocmask(SIG_BLOCK, &one, NULL);
	kill(getpid(), SIGURG);
	EXPECT(sigtimedwait(&one, NULL, &(struct timespec){0}) == SIGURG);

	sigaddset(&action.sa_mask, SIGUSR1);
	EXPECT(sigaction(SIGURG, &action, &old) == 0 && old.sa_handler == SIG_DFL);
	raise(SIGURG);
	EXPECT(urgent == 0);
	sigprocmask(SIG_UNBLOCK, &one, NULL);
	EXPECT(urgent == 1);

	signal(SIGPROF, on_tick);
	setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
	with_own_handler();
	EXPECT(urgent == 1 && ticks <= 12);
	while (!ticks)
		continue;
	EXPECT(sigaction(SIGURG, NULL, &old) == 0 && old.sa_sigaction == on_urgent);
	return 0;
}
