#ifndef FUW_SYMBOLS_WRITE_ALL_H
#define FUW_SYMBOLS_WRITE_ALL_H

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* Gives 0 or a negative errno value. It waits on a descriptor that does not block. */
static inline int fuw_write_all(int fd, const char *text, size_t size)
{
	while (size) {
		const ssize_t written = write(fd, text, size);

		if (written >= 0) {
			text += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

#endif
