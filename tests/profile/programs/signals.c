/* Uses the sampler's signal, and the profiling timer, for its own ends. */
#include "burn.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

/* The kernel's id for the clock of ITIMER_PROF. It counts whole ticks, so under load it strays from the exact one. */
enum { PROFILING_CLOCK = -8 };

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

/* Sent while a sample's signal is pending, it would merge with that if the two were the same. */
static void none_is_lost(void)
{
	const uint64_t all = UINT64_MAX;
	const sig_atomic_t before = urgent;
	uint64_t old;

	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &old, sizeof all);
	BURN(12);
	syscall(SYS_tgkill, getpid(), gettid(), SIGURG);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, sizeof old);
	EXPECT(urgent == before + 1);
}

/* The usual way to wait for a signal must not be woken by a sample. */
static void no_wait_is_ended(const sigset_t *own)
{
	sigset_t old;

	sigprocmask(SIG_BLOCK, own, &old);
	BURN(12);
	EXPECT(ppoll(NULL, 0, &(struct timespec){0, 1000}, &old) == 0);
	sigprocmask(SIG_SETMASK, &old, NULL);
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

	none_is_lost();
	no_wait_is_ended(&one);
	signal(SIGPROF, on_tick);

	const int64_t start = microseconds(PROFILING_CLOCK);

	setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
	with_own_handler();
	EXPECT(urgent == 2);
	EXPECT(ticks <= (microseconds(PROFILING_CLOCK) - start) / 10000 + 1);
	while (!ticks)
		continue;
	EXPECT(sigaction(SIGURG, NULL, &old) == 0 && old.sa_sigaction == on_urgent);
	return 0;
}
