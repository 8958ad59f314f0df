/* Asks a running session for its recording so far. */
#include "session/session.h"

#include "common/message.h"
#include "common/status.h"
#include "recording/file.h"
#include "report/summary.h"
#include "session/server.h"
#include "target/proc.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static pid_t parent_of(pid_t pid)
{
	const int64_t parent = proc_status_number(pid, "PPid:");

	return parent > 0 ? (pid_t)parent : 0;
}

/* Gives -1 unless that process is a session. */
static int connect_to(pid_t pid)
{
	const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct session_key key;
	struct sockaddr_un address;
	struct ucred peer;
	socklen_t peer_size = sizeof peer;

	if (connection < 0)
		return -1;
	server_name(&key, pid);

	const socklen_t size = session_address(&address, &key, ADDRESS_ABSTRACT);

	if (connect(connection, (const struct sockaddr *)&address, size) == 0 &&
	    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0 && peer.pid == pid)
		return connection;
	close(connection);
	return -1;
}

static int show(const char *path)
{
	struct recording recording;

	if (!recording_read(&recording, path))
		return STATUS_FAILED;
	print_ending(&recording, path);
	recording_free(&recording);
	puts(path);
	return STATUS_OK;
}

int session_ask_with(pid_t pid, uint32_t wishes)
{
	const struct helper_request request = {.kind = REQUEST_RECORDING, .number = wishes};
	char path[PATH_MAX] = {0};
	int connection = -1;

	for (pid_t ancestor = pid; ancestor > 0 && connection < 0; ancestor = parent_of(ancestor))
		connection = connect_to(ancestor);
	if (connection < 0) {
		if (kill(pid, 0) != 0 && errno == ESRCH)
			message("there is no process %d; name one that is being recorded", pid);
		else
			message("process %d is not being recorded; start it with `fastunwind heap` or `fastunwind profile`",
				pid);
		return STATUS_FAILED;
	}

	const bool answered = send(connection, &request, sizeof request, MSG_NOSIGNAL) > 0 &&
			      recv(connection, path, sizeof path - 1, 0) > 0;

	close(connection);
	if (answered)
		return show(path);
	message("no recording of process %d was written; ask as the user who started it, and read its standard error",
		pid);
	return STATUS_FAILED;
}
