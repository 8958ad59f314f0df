#include "tables/link/leftovers.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic(const char *) paths[LEFTOVER_COUNT];

void leftovers_remove(void)
{
	for (size_t i = 0; i < LEFTOVER_COUNT; i++) {
		const char *path = atomic_exchange(&paths[i], NULL);

		if (path)
			unlink(path);
	}
}

static void on_signal(int signo)
{
	leftovers_remove();
	signal(signo, SIG_DFL);
	raise(signo);
}

static void watch_for_the_end(void)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGXCPU, SIGXFSZ};

	for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
		struct sigaction old;

		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			signal(signals[i], on_signal);
	}
	atexit(leftovers_remove);
}

void leftover_set(enum leftover which, const char *path)
{
	static bool is_watching;

	if (!is_watching)
		watch_for_the_end();
	is_watching = true;
	paths[which] = path;
}
