#include "session/server.h"

#include "common/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

void server_name(struct session_key *key, pid_t pid)
{
	struct stat pid_namespace = {0};

	/* Containers may share their sockets' names, but not their process ids. */
	stat("/proc/self/ns/pid", &pid_namespace);

	char name[NAME_DIGITS + 1];

	snprintf(name, sizeof name, "%016" PRIx64 "%016x", (uint64_t)pid_namespace.st_ino, (unsigned)pid);
	memcpy(key->name, name, NAME_DIGITS);
}

bool server_open(struct server *server)
{
	const int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	const uid_t user = geteuid();
	uint8_t secret[SECRET_DIGITS / 2];
	struct sockaddr_un address;

	*server = (struct server){0};
	server_name(&server->key, getpid());

	const socklen_t size = session_address(&address, &server->key);

	if (listener < 0 || getrandom(secret, sizeof secret, 0) != sizeof secret ||
	    bind(listener, (const struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0) {
		message("cannot make a socket for the command to report to: %s; allow local sockets", strerror(errno));
		if (listener >= 0)
			close(listener);
		return false;
	}
	write_hex(server->key.user, (const uint8_t *)&user, sizeof user);
	write_hex(server->key.secret, secret, sizeof secret);
	APPEND(server->fds, (struct pollfd){.fd = listener, .events = POLLIN});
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

enum outcome { NOTHING_YET, RECEIVED, FINISHED };

static enum outcome receive_from(const struct server *server, int connection, struct received *received)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof received->fds)];
	} rights;
	struct iovec bytes = {&received->request, offsetof(struct request, text) + PATH_MAX - 1};
	struct msghdr packet = {
		.msg_iov = &bytes, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};

	*received = (struct received){.connection = connection, .fds = {-1, -1}};

	const ssize_t size = recvmsg(connection, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	if (size < 0)
		return errno == EAGAIN ? NOTHING_YET : FINISHED;
	if (CMSG_FIRSTHDR(&packet) && rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(received->fds, CMSG_DATA(&rights.header), rights.header.cmsg_len - CMSG_LEN(0));

	const bool allowed = size > 0 && is_allowed(server, received);

	for (size_t i = 0; i < 2; i++)
		if (received->fds[i] >= 0 && !(allowed && received->request.kind == REQUEST_ANNOUNCE))
			close(received->fds[i]);
	return allowed ? RECEIVED : FINISHED;
}

bool server_receive(struct server *server, struct received *received)
{
	/* A new connection is taken only once the older ones are quiet, so a parent is heard before its fork. */
	for (size_t i = 1;;) {
		if (i == server->fds.count) {
			const int connection = accept4(server->fds.at[0].fd, NULL, NULL, SOCK_CLOEXEC);

			if (connection < 0)
				return false;
			APPEND(server->fds, (struct pollfd){.fd = connection, .events = POLLIN});
			i = 1;
		}

		struct pollfd *at = &server->fds.at[i];
		const enum outcome outcome = receive_from(server, at->fd, received);

		if (outcome == RECEIVED)
			return true;
		if (outcome == NOTHING_YET) {
			i++;
			continue;
		}
		close(at->fd);
		memmove(at, at + 1, (--server->fds.count - i) * sizeof *at);
	}
}

void server_close(struct server *server)
{
	for (size_t i = 0; i < server->fds.count; i++)
		close(server->fds.at[i].fd);
	free(server->fds.at);
	*server = (struct server){0};
}
