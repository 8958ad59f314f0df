/* Preloaded with the hook, as the crash helper is. Prints what it knows of the exception at SIGABRT. */
#include "throw/uncaught.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void on_abort(int signo)
{
	struct uncaught uncaught;

	if (fuw_find_uncaught(&uncaught) && uncaught.count > 2)
		dprintf(STDOUT_FILENO, "%s: %s\n", uncaught.type_name, uncaught.message ? uncaught.message : "-");
	else
		dprintf(STDOUT_FILENO, "none\n");
	_exit(signo != SIGABRT);
}

static __attribute__((constructor)) void watch(void)
{
	signal(SIGABRT, on_abort);
}
