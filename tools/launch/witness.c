#include "launch/witness.h"

#include "launch/launch.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* timeout(1) and service managers signal their child first, and all the others a moment later. */
enum { MOMENT_MS = 20 };

/* A witness that was stopped by itself does not answer. */
enum { PATIENCE_MS = 2000 };

void witness_start(struct witness *witness)
{
	char *const path = launch_find_file("launch/signal-witness", FUW_PKGLIBDIR);
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (path && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
		posix_spawn_file_actions_init(&actions);
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
		witness->connection = ends[0];
		if (posix_spawn(&witness->pid, path, &actions, NULL, (char *[]){basename(path), NULL}, environ) != 0) {
			close(ends[0]);
			*witness = (struct witness){0};
		}
		posix_spawn_file_actions_destroy(&actions);
		close(ends[1]);
	}
	free(path);
}

void witness_stop(struct witness *witness)
{
	if (!witness->pid)
		return;
	/* First, because this would also cancel the stop with which a leak checker meets its exit. */
	kill(witness->pid, SIGCONT);
	/* It is let exit, since `heap` may be tracing us, and cannot search a process that was killed. */
	shutdown(witness->connection, SHUT_RDWR);
	waitpid(witness->pid, NULL, 0);
	close(witness->connection);
	*witness = (struct witness){0};
}

static bool ask(struct witness *witness, struct witness_question question)
{
	struct pollfd answer = {.fd = witness->connection, .events = POLLIN};
	siginfo_t stopped = {0};
	bool has_seen = false;

	if (!witness->pid)
		return false;
	if (waitid(P_PID, (id_t)witness->pid, &stopped, WSTOPPED | WNOHANG) == 0 && stopped.si_pid)
		kill(witness->pid, SIGCONT);
	if (send(witness->connection, &question, sizeof question, MSG_NOSIGNAL) < 0 ||
	    poll(&answer, 1, PATIENCE_MS) != 1 ||
	    recv(witness->connection, &has_seen, sizeof has_seen, 0) != sizeof has_seen) {
		kill(witness->pid, SIGKILL);
		witness_stop(witness);
	}
	return has_seen;
}

bool witness_has_seen(struct witness *witness, const struct signalfd_siginfo *info)
{
	const int signo = (int)info->ssi_signo;
	sigset_t same;

	if (!ask(witness, (struct witness_question){signo, (pid_t)info->ssi_pid, asks_to_end(signo) ? MOMENT_MS : 0}))
		return false;
	/* Two that were one in the witness may be two here. */
	sigemptyset(&same);
	sigaddset(&same, signo);
	for (siginfo_t again; signo < SIGRTMIN && sigtimedwait(&same, &again, &(struct timespec){0}) == signo;)
		ask(witness, (struct witness_question){signo, again.si_pid, 0});
	return true;
}
