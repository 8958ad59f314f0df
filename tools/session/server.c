#include "session/server.h"

#include "common/message.h"
#include "preload/common/program.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

void server_name(struct session_key *key, pid_t pid)
{
	struct stat pid_namespace = {0};

	/* Containers may share their sockets' names, but not their process ids. */
	stat("/proc/self/ns/pid", &pid_namespace);
	memset(key->name, '0', sizeof key->name);
	write_key_number(key->name, (uint32_t)pid_namespace.st_ino);
	write_key_number(key->name + NUMBER_DIGITS, (uint32_t)pid);
}

static int listen_at(const struct session_key *key, enum address_kind kind)
{
	const int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	const socklen_t size = session_address(&address, key, kind);

	if (listener < 0)
		return -1;
	/* A command that had this process id before may have been killed. */
	if (kind == ADDRESS_FILE)
		unlink(address.sun_path);

	/* Processes that have become another user connect too. No thread has been started yet. */
	const mode_t mask = umask(0);
	const bool is_bound = bind(listener, (const struct sockaddr *)&address, size) == 0;

	umask(mask);
	if (is_bound && listen(listener, SOMAXCONN) == 0)
		return listener;
	close(listener);
	return -1;
}

bool server_open(struct server *server)
{
	uint32_t secret[SECRET_DIGITS / NUMBER_DIGITS];

	*server = (struct server){.latest.fds = {-1, -1, -1, -1}};
	server_name(&server->key, getpid());

	const int listener =
		getrandom(secret, sizeof secret, 0) == sizeof secret ? listen_at(&server->key, ADDRESS_ABSTRACT) : -1;

	if (listener < 0) {
		message("cannot make a socket for the command to report to: %s; allow local sockets", strerror(errno));
		return false;
	}
	for (size_t i = 0; i < sizeof secret / sizeof *secret; i++)
		write_key_number(server->key.secret + i * NUMBER_DIGITS, secret[i]);
	write_key_number(server->key.user, geteuid());
	write_key_number(server->key.pid, (uint32_t)getpid());
	write_key_number(server->key.filters, seccomp_filter_count(0));
	APPEND(server->fds, (struct pollfd){.fd = listener, .events = POLLIN});
	APPEND(server->fds, (struct pollfd){.fd = listen_at(&server->key, ADDRESS_FILE), .events = POLLIN});
	return true;
}

static bool is_allowed(const struct server *server, struct received *received)
{
	struct ucred peer;
	socklen_t size = sizeof peer;

	if (getsockopt(received->connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return false;
	received->pid = peer.pid;
	if (received->request.kind == REQUEST_RECORDING)
		return peer.uid == geteuid() || peer.uid == 0;
	return memcmp(received->request.secret, server->key.secret, SECRET_DIGITS) == 0;
}

static void close_fds(struct received *received)
{
	for (size_t i = 0; i < REQUEST_FDS; i++)
		if (received->fds[i] >= 0)
			close(take_fd(&received->fds[i]));
}

enum outcome { NOTHING_YET, RECEIVED, FINISHED };

static enum outcome receive_from(struct server *server, int connection)
{
	struct received *const received = &server->latest;
	union rights rights;
	struct iovec parts[] = {{&received->request, sizeof received->request},
				{received->text, sizeof received->text - 1}};
	struct msghdr packet = {
		.msg_iov = parts, .msg_iovlen = 2, .msg_control = &rights, .msg_controllen = sizeof rights};

	close_fds(received);

	const ssize_t size = recvmsg(connection, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (size < 0)
		return errno == EAGAIN ? NOTHING_YET : FINISHED;
	detach_fds(&packet, received->fds);
	received->connection = connection;
	if ((size_t)size < sizeof received->request || !is_allowed(server, received))
		return FINISHED;
	received->text_size = (size_t)size - sizeof received->request;
	received->text[received->text_size] = '\0';
	return RECEIVED;
}

static int remove_connection(struct server *server, size_t at)
{
	const int connection = server->fds.at[at].fd;

	memmove(&server->fds.at[at], &server->fds.at[at + 1], (--server->fds.count - at) * sizeof *server->fds.at);
	return connection;
}

static bool accept_connection(struct server *server)
{
	for (size_t kind = 0; kind < ADDRESS_KINDS; kind++) {
		const int connection = accept4(server->fds.at[kind].fd, NULL, NULL, SOCK_CLOEXEC);

		if (connection >= 0) {
			APPEND(server->fds, (struct pollfd){.fd = connection, .events = POLLIN});
			return true;
		}
	}
	return false;
}

struct received *server_receive(struct server *server)
{
	/* A new connection is taken only once the older ones are quiet, so a parent is heard before its fork. */
	do {
		for (size_t i = ADDRESS_KINDS; i < server->fds.count;) {
			const enum outcome outcome = receive_from(server, server->fds.at[i].fd);

			if (outcome == RECEIVED)
				return &server->latest;
			if (outcome == FINISHED)
				close(remove_connection(server, i));
			else
				i++;
		}
	} while (server->fds.count && accept_connection(server));
	if (server->fds.count)
		close_fds(&server->latest);
	return NULL;
}

int server_take_connection(struct server *server)
{
	size_t at = ADDRESS_KINDS;

	while (server->fds.at[at].fd != server->latest.connection)
		at++;
	return remove_connection(server, at);
}

void server_stop_listening(struct server *server)
{
	for (size_t kind = 0; kind < ADDRESS_KINDS && kind < server->fds.count; kind++)
		shutdown(server->fds.at[kind].fd, SHUT_RD);
}

void server_close(struct server *server)
{
	struct sockaddr_un address;

	if (!server->fds.count)
		return;
	session_address(&address, &server->key, ADDRESS_FILE);
	if (server->fds.at[ADDRESS_FILE].fd >= 0 && read_key_number(server->key.pid) == (uint32_t)getpid())
		unlink(address.sun_path);
	close_fds(&server->latest);
	for (size_t i = 0; i < server->fds.count; i++)
		if (server->fds.at[i].fd >= 0)
			close(server->fds.at[i].fd);
	free(server->fds.at);
	server->fds.at = NULL;
	server->fds.count = server->fds.capacity = 0;
}
