/* Starts the command, stands in for it towards signals and job control, and ends as it did. */
#include "launch/launch.h"

#include "common/memory.h"
#include "common/message.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Waits for one byte on `gate`, then executes the command or sends back the reason. */
static _Noreturn void become_command(const struct launch *launch, int gate, const struct sigaction *on_child)
{
	char go;

	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	for (size_t i = 0; i < launch->setting_count; i++)
		putenv(launch->settings[i]);
	if (launch->in_child)
		launch->in_child(launch->arg);
	sigaction(SIGCHLD, on_child, NULL);
	sigprocmask(SIG_SETMASK, &launch->mask, NULL);
	execvp(launch->argv[0], launch->argv);

	const int error = errno;

	send(gate, &error, sizeof error, MSG_NOSIGNAL);
	_exit(STATUS_CANNOT_RUN);
}

static bool block_signals(struct launch *launch)
{
	sigset_t all;

	if (launch->has_signal_fd)
		return true;
	sigfillset(&all);
	launch->signal_fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	launch->has_signal_fd = launch->signal_fd >= 0;
	if (launch->has_signal_fd)
		sigprocmask(SIG_BLOCK, &all, &launch->mask);
	else
		message("cannot watch for signals: %s; raise the limit on open files", strerror(errno));
	return launch->has_signal_fd;
}

bool launch_hold_signals(struct launch *launch)
{
	launch->holds_signals = true;
	return block_signals(launch);
}

static void stop_standing_in(struct launch *launch)
{
	struct signalfd_siginfo late;
	sigset_t mask = launch->mask;

	witness_stop(&launch->witness);
	if (launch->holds_signals)
		return;
	/* What came with the command's end, such as the same Ctrl-C, must not cost the results. */
	while (read(launch->signal_fd, &late, sizeof late) > 0)
		continue;
	close(launch->signal_fd);
	launch->has_signal_fd = false;
	sigaddset(&mask, SIGPIPE);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

/* Lets the child go on. True when its end of `gate` was closed by exec. */
static bool release_child(struct launch *launch, int gate)
{
	int error;

	if (launch->before_exec && !launch->before_exec(launch->arg, launch->pid))
		return false;
	send(gate, "", 1, MSG_NOSIGNAL);
	if (read(gate, &error, sizeof error) != sizeof error)
		return true;
	launch_cannot_run(launch, error);
	return false;
}

bool launch_start(struct launch *launch)
{
	struct sigaction on_child;
	int gate[2] = {-1, -1};

	if (!block_signals(launch))
		return false;
	if (launch->follows)
		prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
	/* With SIGCHLD ignored, the kernel would throw the command's status away. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
	fflush(NULL);
	launch->pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 ? fork() : -1;
	if (launch->pid == 0) {
		close(gate[0]);
		become_command(launch, gate[1], &on_child);
	}
	if (launch->pid < 0)
		message("cannot start %s: %s; check the limits on processes and open files", launch->argv[0],
			strerror(errno));
	close(gate[1]);
	/* After the command, so that it sees no signal which the command missed. */
	if (launch->pid > 0)
		witness_start(&launch->witness);

	const bool started = launch->pid > 0 && release_child(launch, gate[0]);

	close(gate[0]);
	if (started)
		return true;
	if (launch->pid > 0) {
		kill(launch->pid, SIGKILL);
		waitpid(launch->pid, NULL, 0);
	}
	stop_standing_in(launch);
	return false;
}

static bool is_file_at(int fd, const char *path)
{
	struct stat one, other;

	return path && fstat(fd, &one) == 0 && stat(path, &other) == 0 && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

void launch_use_folder(struct launch *launch, bool uses)
{
	if (launch->folder)
		(void)!chdir(uses ? launch->folder : "/");
}

void launch_let_go(struct launch *launch, const char *kept_path)
{
	if (!kept_path || *kept_path == '/')
		launch->folder = getcwd(NULL, 0);
	launch_use_folder(launch, false);

	const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	DIR *const folder = nothing < 0 ? NULL : opendir("/proc/self/fd");

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		/* All of our own are closed on exec. */
		if (*entry->d_name == '.' || fd == STDERR_FILENO || fcntl(fd, F_GETFD) != 0 ||
		    is_file_at(fd, kept_path))
			continue;
		if (fd < STDERR_FILENO)
			dup2(nothing, fd);
		else
			close(fd);
	}
	if (folder)
		closedir(folder);
	if (nothing >= 0)
		close(nothing);
}

static void await_own_child(struct launch *launch, int options)
{
	if (launch->own_child > 0 && waitpid(launch->own_child, NULL, options) != 0)
		launch->own_child = 0;
}

pid_t launch_fork_aside(struct launch *launch)
{
	return launch->own_child = fork();
}

/* Gives a signal its default effect on this process. */
static void suffer(int signo)
{
	sigset_t one, mask;

	sigemptyset(&one);
	sigaddset(&one, signo);
	signal(signo, SIG_DFL);
	raise(signo);
	sigprocmask(SIG_UNBLOCK, &one, &mask);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

static uint64_t ns_of(struct timeval time)
{
	return (uint64_t)(time.tv_sec * 1000000 + time.tv_usec) * 1000;
}

/* Another thread may be tracing the child, and its stops are that thread's to hear of. */
static bool reap(struct launch *launch, pid_t pid, int options, int *status)
{
	struct rusage usage;

	if (wait4(pid, status, WNOHANG | __WNOTHREAD | options, &usage) != pid)
		return false;
	if (!WIFSTOPPED(*status)) {
		launch->user_ns += ns_of(usage.ru_utime);
		launch->kernel_ns += ns_of(usage.ru_stime);
	}
	return true;
}

static void check_on_command(struct launch *launch)
{
	int status;

	if (!reap(launch, launch->pid, WUNTRACED, &status))
		return;
	if (!WIFSTOPPED(status)) {
		launch->wait_status = status;
		launch->ended = true;
		witness_stop(&launch->witness);
	} else if (WSTOPSIG(status) != SIGSTOP) {
		/* The shell waits for us. Whoever sent SIGSTOP, though, would continue the command alone. */
		suffer(WSTOPSIG(status));
	}
}

/* The command's orphans have become our children, since we asked for that or are a container's first process. */
static void check_on_orphans(struct launch *launch)
{
	for (;;) {
		siginfo_t ended = {0};
		int status;

		launch->has_descendants = waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) == 0;
		if (!ended.si_pid)
			return;
		if (ended.si_pid == launch->pid && !launch->ended)
			check_on_command(launch);
		else if (ended.si_pid == launch->witness.pid)
			witness_stop(&launch->witness);
		else if (ended.si_pid == launch->own_child)
			await_own_child(launch, 0);
		else if (!reap(launch, ended.si_pid, 0, &status))
			return;
	}
}

static void check_on_children(struct launch *launch)
{
	await_own_child(launch, WNOHANG);
	if (launch->pid > 0 && !launch->ended)
		check_on_command(launch);
	if (launch->pid > 0 && (launch->follows || getpid() == 1))
		check_on_orphans(launch);
}

static bool is_meant_for_command(struct launch *launch, const struct signalfd_siginfo *info)
{
	const int signo = (int)info->ssi_signo;
	const bool is_in_group = getpgid(launch->pid) == getpgrp();

	if (witness_has_seen(&launch->witness, info) && is_in_group)
		return false;
	if (info->ssi_code <= 0)
		return (pid_t)info->ssi_pid != getpid() && (pid_t)info->ssi_pid != launch->pid;
	/* A terminal signals the whole process group, but tells only the session leader of a hangup. */
	if (signo == SIGINT || signo == SIGQUIT || signo == SIGTSTP || signo == SIGWINCH)
		return !is_in_group;
	if (signo == SIGHUP || signo == SIGCONT)
		return getsid(0) == getpid();
	return signo == SIGALRM;
}

static bool has_command(const struct launch *launch)
{
	return launch->pid > 0 && !launch->ended;
}

static bool is_over(const struct launch *launch)
{
	return launch->is_interrupted || (launch->ended && !(launch->follows && launch->has_descendants));
}

static void take_signal(struct launch *launch, const struct signalfd_siginfo *info)
{
	const int signo = (int)info->ssi_signo;

	if (signo == SIGCHLD)
		check_on_children(launch);
	else if (!has_command(launch) && signo == SIGTSTP)
		suffer(signo);
	else if (!has_command(launch))
		launch->is_interrupted = asks_to_end(signo);
	else if (!is_meant_for_command(launch, info))
		return;
	else if (info->ssi_code == SI_QUEUE)
		sigqueue(launch->pid, signo, (union sigval){.sival_ptr = (void *)info->ssi_ptr});
	else
		kill(launch->pid, signo);
}

/* All that are pending at once, since the lowest comes first, and a stream of it would hold the others back. */
static void take_signals(struct launch *launch)
{
	struct signalfd_siginfo infos[64];
	const ssize_t size = read(launch->signal_fd, infos, sizeof infos);

	for (ssize_t i = 0; i < size / (ssize_t)sizeof *infos && !is_over(launch); i++)
		take_signal(launch, &infos[i]);
}

bool launch_wait(struct launch *launch, struct pollfd *fds, size_t count, int timeout_ms)
{
	if (is_over(launch))
		return false;

	struct pollfd *all = allocate(count + 1, sizeof *all);

	for (size_t i = 0; i < count; i++)
		all[i] = (struct pollfd){.fd = fds[i].fd, .events = fds[i].events};
	all[count] = (struct pollfd){.fd = launch->signal_fd, .events = POLLIN};
	poll(all, count + 1, timeout_ms);
	for (size_t i = 0; i < count; i++)
		fds[i].revents = all[i].revents;
	if (all[count].revents)
		take_signals(launch);
	free(all);
	if (is_over(launch))
		stop_standing_in(launch);
	return !is_over(launch);
}

int launch_finish(struct launch *launch)
{
	for (size_t i = 0; i < launch->setting_count; i++)
		free(launch->settings[i]);
	free(launch->settings);
	free(launch->folder);
	launch->folder = NULL;
	launch->settings = NULL;
	launch->setting_count = launch->setting_capacity = 0;
	await_own_child(launch, 0);
	if (!launch->ended)
		return launch->failure ? launch->failure : EXIT_FAILURE;
	if (WIFEXITED(launch->wait_status))
		return WEXITSTATUS(launch->wait_status);
	fflush(NULL);
	/* A core of ours could replace the command's. A limit of zero would not stop one that goes to a pipe. */
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	suffer(WTERMSIG(launch->wait_status));
	return 128 + WTERMSIG(launch->wait_status);
}
