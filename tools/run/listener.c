#include "run/listener.h"

#include "common/memory.h"
#include "common/message.h"
#include "core/base/sleep.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* A report has at most 520 frame lines of at most 16 KiB. */
enum { REPORT_SIZE_MAX = 16 << 20, READ_SIZE = 16384 };

enum { CLOSING_MS = 2000 };

static bool listen_at_random_name(struct listener *listener, int fd)
{
	uint64_t noise[3];

	if (getrandom(noise, sizeof noise, 0) != sizeof noise)
		return false;
	listener->setting = format_string("fastunwind-run--%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%u", noise[0],
					  noise[1], noise[2], geteuid());

	struct sockaddr_un address = {.sun_family = AF_UNIX};

	memcpy(address.sun_path + 1, listener->setting, CHANNEL_NAME_SIZE);
	return bind(fd, (const struct sockaddr *)&address, CHANNEL_ADDRESS_SIZE) == 0 && listen(fd, SOMAXCONN) == 0;
}

bool listener_open(struct listener *listener)
{
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	listener->fds[0] = (struct pollfd){.fd = fd, .events = POLLIN};
	if (fd >= 0 && listen_at_random_name(listener, fd))
		return true;
	message("cannot open a socket for crash reports: %s; check that Unix sockets are allowed here",
		strerror(errno));
	free(listener->setting);
	if (fd >= 0)
		close(fd);
	return false;
}

static bool accept_connection(struct listener *listener)
{
	const int fd = accept4(listener->fds[0].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred peer = {0};

	if (fd < 0)
		return false;
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
	listener->connections[listener->count++] = (struct connection){.pid = peer.pid};
	listener->fds[listener->count] = (struct pollfd){.fd = fd, .events = POLLIN};
	return true;
}

static bool has_key(const struct listener *listener, const struct connection *connection)
{
	return connection->length >= CHANNEL_KEY_SIZE &&
	       memcmp(connection->bytes, listener->setting + CHANNEL_NAME_SIZE, CHANNEL_KEY_SIZE) == 0;
}

/* True while more may come. */
static bool read_connection(struct listener *listener, size_t i)
{
	struct connection *connection = &listener->connections[i];

	while (connection->length < (has_key(listener, connection) ? REPORT_SIZE_MAX : CHANNEL_KEY_SIZE)) {
		connection->bytes =
			reserve(connection->bytes, &connection->capacity, connection->length + READ_SIZE, 1);

		const ssize_t length = read(listener->fds[1 + i].fd, connection->bytes + connection->length, READ_SIZE);

		if (length <= 0)
			return length < 0 && errno == EAGAIN;
		connection->length += (size_t)length;
	}
	return false;
}

static void end_connection(struct listener *listener, size_t i)
{
	struct connection *connection = &listener->connections[i];

	close(listener->fds[1 + i].fd);
	if (has_key(listener, connection))
		listener->receive(listener->arg, connection->pid, connection->bytes + CHANNEL_KEY_SIZE,
				  connection->length - CHANNEL_KEY_SIZE);
	free(connection->bytes);
	listener->count--;
	memmove(connection, connection + 1, (listener->count - i) * sizeof *connection);
	memmove(&listener->fds[1 + i], &listener->fds[2 + i], (listener->count - i) * sizeof *listener->fds);
}

void listener_serve(struct listener *listener)
{
	do {
		for (size_t i = 0; i < listener->count;) {
			if (read_connection(listener, i))
				i++;
			else
				end_connection(listener, i);
		}
	} while (listener->count < LISTENER_CONNECTIONS && accept_connection(listener));
	listener->fds[0].events = listener->count < LISTENER_CONNECTIONS ? POLLIN : 0;
}

void listener_close(struct listener *listener)
{
	/* Later processes are refused, and so write to their standard error. Those in the queue are still served. */
	shutdown(listener->fds[0].fd, SHUT_RD);
	listener_serve(listener);

	const int64_t deadline = monotonic_ns() + CLOSING_MS * NS_PER_MS;

	while (listener->count && monotonic_ns() < deadline && poll(listener->fds + 1, listener->count, CLOSING_MS) > 0)
		listener_serve(listener);
	while (listener->count)
		end_connection(listener, 0);
	close(listener->fds[0].fd);
	free(listener->setting);
}
