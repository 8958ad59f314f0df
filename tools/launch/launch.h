/*
 * Running a command with one of our helper libraries preloaded, so that it behaves as it does without us:
 *
 *	struct launch launch = {.argv = argv + optind};
 *
 *	if (!launch_can_preload(&launch, "its allocations cannot be traced") ||
 *	    !launch_preload(&launch, "preload/heap/libfastunwind-heap.so"))
 *		return launch_finish(&launch);
 *	launch_setenv(&launch, "NAME", "value");
 *	if (launch_start(&launch))
 *		while (launch_wait(&launch, fds, count, -1))
 *			serve(fds);
 *	return launch_finish(&launch);
 *
 * Failures are reported with message(). Open your own descriptors with O_CLOEXEC.
 */
#ifndef FUW_LAUNCH_LAUNCH_H
#define FUW_LAUNCH_LAUNCH_H

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

struct launch {
	char **argv; /* the command, ended by NULL; looked up in PATH */

	/* Optional. Runs in this process while the child waits between fork and exec. False abandons the start. */
	bool (*before_exec)(void *arg, pid_t pid);
	/* Optional. Runs in the child, just before exec. */
	void (*in_child)(void *arg);
	void *arg;

	/* Results. */
	pid_t pid;
	bool ended;
	int wait_status; /* once ended, as waitpid() gives it */

	/* Private. */
	char **settings;
	size_t setting_count, setting_capacity;
	int failure, signal_fd;
	sigset_t mask;
};

/*
 * False for a command that cannot be found or run, and for one that a helper cannot be loaded into: static,
 * set-uid, set-gid, with file capabilities, 32-bit, or for another machine or C library, also behind #!. The message
 * for the second kind includes `loss`, and the command may still be started.
 */
bool launch_can_preload(struct launch *launch, const char *loss);

/* Reports the errno value that exec gave or would give, and chooses between 126 and 127. */
void launch_cannot_run(struct launch *launch, int error);

/* Whether launch_can_preload() failed because the command cannot be run at all. */
bool launch_is_hopeless(const struct launch *launch);

/*
 * Puts a helper, and the libfastunwind that belongs to it, ahead of the user's LD_PRELOAD. `helper` is its folder
 * under tools/ and its file name; once installed it is in pkglibdir, which is found relative to this program.
 */
bool launch_preload(struct launch *launch, const char *helper);

/* Sets a variable for the command alone. Both strings are copied. */
void launch_setenv(struct launch *launch, const char *name, const char *value);

/*
 * True once the command has been executed. From here on this process blocks all signals, to pass them on, so start
 * threads only afterwards.
 */
bool launch_start(struct launch *launch);

/*
 * Like poll(), while passing signals on to the command. It may return early with no revents set. Gives false once the
 * command has ended; the caller then drains its descriptors. From then on, signals such as SIGINT end this process.
 */
bool launch_wait(struct launch *launch, struct pollfd *fds, size_t count, int timeout_ms);

/*
 * Frees the launch and gives the command's exit status; 126 or 127 as a shell does; or 1 after another failure. If a
 * signal ended the command, it flushes stdio and ends this process by the same signal, without a core.
 */
int launch_finish(struct launch *launch);

#endif
