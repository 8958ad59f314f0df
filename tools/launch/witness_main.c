/* The process that witness.h describes. It starts with all signals blocked, and is asked on its standard input. */
#include "launch/witness.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* It must not keep a pipe or a file system of the command's busy. */
static void let_go(void)
{
	DIR *const folder = opendir("/proc/self/fd");

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		const int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd != STDIN_FILENO && fd != dirfd(folder))
			close(fd);
	}
	if (folder)
		closedir(folder);
	(void)!chdir("/");
}

int main(void)
{
	let_go();
	for (struct witness_question question; recv(STDIN_FILENO, &question, sizeof question, 0) == sizeof question;) {
		const struct timespec wait = {.tv_nsec = question.wait_ms * 1000000L};
		siginfo_t info;
		sigset_t one;

		sigemptyset(&one);
		sigaddset(&one, question.signo);

		const bool has_seen =
			sigtimedwait(&one, &info, &wait) == question.signo && info.si_pid == question.sender;

		send(STDIN_FILENO, &has_seen, sizeof has_seen, MSG_NOSIGNAL);
	}
	return EXIT_SUCCESS;
}
