/*
 * How a dying process reaches `fastunwind run`. It connects only as it dies, so until then it holds no descriptor of
 * ours that it could close or notice. The socket's name is abstract, so nothing is left to remove and chroot does not
 * hide it. Every local user can see that name; so the process checks the listener's uid, and sends a key before
 * its report.
 */
#ifndef FUW_RUN_CHANNEL_H
#define FUW_RUN_CHANNEL_H

#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Its value is the name, the key and the listener's uid in decimal, with nothing between them. */
#define CHANNEL_VARIABLE "FASTUNWIND_RUN"

enum { CHANNEL_NAME_SIZE = 32, CHANNEL_KEY_SIZE = 32 };
enum { CHANNEL_ADDRESS_SIZE = offsetof(struct sockaddr_un, sun_path) + 1 + CHANNEL_NAME_SIZE };

#endif
