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

#include "launch/witness.h"
#include "preload/common/program.h"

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
	/* Optional. The launch lasts until the command's descendants have ended too, or a signal ends the wait. */
	bool follows;

	/* Results. */
	pid_t pid;
	bool ended;
	int wait_status;	     /* once ended, as waitpid() gives it */
	uint64_t user_ns, kernel_ns; /* the CPU time of the processes that have ended */
	bool is_interrupted;	     /* SIGINT, SIGTERM, SIGHUP or SIGQUIT came when there was no command to take it */

	/* Private. */
	char **settings;
	size_t setting_count, setting_capacity;
	int failure, signal_fd;
	sigset_t mask;
	bool holds_signals, has_signal_fd, has_descendants;
	struct witness witness;
	pid_t own_child;
	char *folder; /* the one that we have left */
};

/* What completes a sentence that starts with a program's path. */
extern const struct obstacle_words {
	const char *what, *way_out;
} obstacle_words[OBSTACLE_KINDS];

/* Why no helper can be loaded into a command, also behind #!. It prints nothing. */
enum obstacle launch_obstacle(char *const *argv);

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

/* One of our files, for free(), or NULL. `built` is relative to tools/. An installed tree may have been moved. */
char *launch_find_file(const char *built, const char *installed_folder);

/* Sets a variable for the command alone. Both strings are copied. */
void launch_setenv(struct launch *launch, const char *name, const char *value);

/*
 * From now on no signal that can be caught ends this process, so that it gets to write its results. Those that come
 * before the start are passed on then. It also lets launch_wait() be used with no command.
 */
bool launch_hold_signals(struct launch *launch);

/*
 * True once the command has been executed. From here on this process blocks all signals, to pass them on, so start
 * threads only afterwards.
 */
bool launch_start(struct launch *launch);

/*
 * Closes what was inherited, standard error apart, and leaves the current folder, so that a pipe or a file system is
 * free once the command has let go of it. What leads to `kept_path`, which may be NULL, stays.
 */
void launch_let_go(struct launch *launch, const char *kept_path);

/* Returns to that folder if it is still there, since debug data may hold relative paths; or leaves it again. */
void launch_use_folder(struct launch *launch, bool uses);

/* Like fork(), for work of our own, whose time is not the command's. There is one such child at a time. */
pid_t launch_fork_aside(struct launch *launch);

static inline bool launch_is_busy_aside(const struct launch *launch)
{
	return launch->own_child > 0;
}

/*
 * Like poll(), while passing signals on to the command. It may return early with no revents set. Gives false once the
 * command has ended; the caller then drains its descriptors. From then on, signals such as SIGINT end this process,
 * unless they are held.
 */
bool launch_wait(struct launch *launch, struct pollfd *fds, size_t count, int timeout_ms);

/*
 * Frees the launch and gives the command's exit status; 126 or 127 as a shell does; or 1 after another failure. If a
 * signal ended the command, it flushes stdio and ends this process by the same signal, without a core.
 */
int launch_finish(struct launch *launch);

#endif
