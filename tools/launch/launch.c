/* Starts the command, stands in for it towards signals and job control, and ends as it did. */
#include "launch/launch.h"

#include "common/memory.h"
#include "common/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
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

static void stop_standing_in(struct launch *launch)
{
	struct signalfd_siginfo late;
	sigset_t mask = launch->mask;

	/* What came with the command's end, such as the same Ctrl-C, must not cost the results. */
	while (read(launch->signal_fd, &late, sizeof late) > 0)
		continue;
	close(launch->signal_fd);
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
	sigset_t all;
	int gate[2] = {-1, -1};

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &launch->mask);
	/* With SIGCHLD ignored, the kernel would throw the command's status away. */
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
	fflush(NULL);
	launch->signal_fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	launch->pid =
		launch->signal_fd >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) == 0 ? fork() : -1;
	if (launch->pid == 0) {
		close(gate[0]);
		become_command(launch, gate[1], &on_child);
	}
	if (launch->pid < 0)
		message("cannot start %s: %s; check the limits on processes and open files", launch->argv[0],
			strerror(errno));
	close(gate[1]);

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

static void check_on_command(struct launch *launch)
{
	int status;

	if (waitpid(launch->pid, &status, WNOHANG | WUNTRACED) != launch->pid)
		return;
	if (!WIFSTOPPED(status)) {
		launch->wait_status = status;
		launch->ended = true;
	} else if (WSTOPSIG(status) != SIGSTOP) {
		/* The shell waits for us. Whoever sent SIGSTOP, though, would continue the command alone. */
		suffer(WSTOPSIG(status));
	}
}

static bool is_meant_for_command(const struct launch *launch, const struct signalfd_siginfo *info)
{
	const int signo = (int)info->ssi_signo;

	if (info->ssi_code <= 0)
		return (pid_t)info->ssi_pid != getpid() && (pid_t)info->ssi_pid != launch->pid;
	/* A terminal signals the whole process group, but tells only the session leader of a hangup. */
	if (signo == SIGINT || signo == SIGQUIT || signo == SIGTSTP || signo == SIGWINCH)
		return getpgid(launch->pid) != getpgrp();
	if (signo == SIGHUP || signo == SIGCONT)
		return getsid(0) == getpid();
	return signo == SIGALRM;
}

static void take_signals(struct launch *launch)
{
	struct signalfd_siginfo info;

	while (!launch->ended && read(launch->signal_fd, &info, sizeof info) == sizeof info) {
		if (info.ssi_signo == SIGCHLD)
			check_on_command(launch);
		else if (!is_meant_for_command(launch, &info))
			continue;
		else if (info.ssi_code == SI_QUEUE)
			sigqueue(launch->pid, (int)info.ssi_signo, (union sigval){.sival_ptr = (void *)info.ssi_ptr});
		else
			kill(launch->pid, (int)info.ssi_signo);
	}
}

bool launch_wait(struct launch *launch, struct pollfd *fds, size_t count, int timeout_ms)
{
	if (launch->ended)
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
	if (launch->ended)
		stop_standing_in(launch);
	return !launch->ended;
}

int launch_finish(struct launch *launch)
{
	for (size_t i = 0; i < launch->setting_count; i++)
		free(launch->settings[i]);
	free(launch->settings);
	launch->settings = NULL;
	launch->setting_count = launch->setting_capacity = 0;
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
