/* What a traced process and its session say to each other and share. Both come from one build: nothing is stored. */
#ifndef FUW_PRELOAD_COMMON_PROTOCOL_H
#define FUW_PRELOAD_COMMON_PROTOCOL_H

#include "core/depot/depot.h"
#include "preload/common/live.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/*
 * Holds three fields of hexadecimal digits: the name of an abstract socket, the session's user, and a secret. Anybody
 * can connect to such a socket, so a request without the secret is ignored.
 */
#define SESSION_VARIABLE "FASTUNWIND_SESSION"
enum { NAME_DIGITS = 32, USER_DIGITS = 8, SECRET_DIGITS = 32 };

struct session_key {
	char name[NAME_DIGITS], user[USER_DIGITS], secret[SECRET_DIGITS];
};

static inline socklen_t session_address(struct sockaddr_un *address, const struct session_key *key)
{
	static const char prefix[] = "\0fastunwind-";

	address->sun_family = AF_UNIX;
	memcpy(address->sun_path, prefix, sizeof prefix - 1);
	memcpy(address->sun_path + sizeof prefix - 1, key->name, NAME_DIGITS);
	return offsetof(struct sockaddr_un, sun_path) + sizeof prefix - 1 + NAME_DIGITS;
}

/* Writes two digits for each byte, and no terminator. */
static inline void write_hex(char *digits, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < 2 * size; i++)
		digits[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
}

enum request_kind {
	REQUEST_ANNOUNCE = 1, /* brings the area and, unless it is inherited, the store; text is the command */
	REQUEST_MODULE,	      /* text is the path of a module that has a table */
	REQUEST_TABLE,	      /* or of one that has none. Answered with a byte once it is compiled. */
	REQUEST_RECORDING     /* needs the session's user in place of the secret; answered with the file's path */
};

struct request {
	char secret[SECRET_DIGITS];
	uint32_t kind;
	int32_t error;	 /* why this process cannot be traced, or 0 */
	int32_t thread;	 /* the sender */
	uint64_t family; /* the store's inode */
	char text[PATH_MAX];
};

#define VDSO_PATH "[vdso]"

/*
 * A frame is stored as one word: its module above its link-time address. A module is the position of its text: the
 * build id in hexadecimal, then the path, each ended by a zero byte. Module 0 is none.
 */
enum { ADDRESS_BITS = 48, MODULE_LIMIT = 1 << (64 - ADDRESS_BITS), MODULE_UNIT = 32, MODULE_SLOTS = 1 << 14 };

/* The stacks of a family: a program, and the forks of it that have not called exec. A depot follows. */
struct store {
	_Atomic uint32_t units_taken;
	_Atomic bool out_of_stacks, out_of_modules;
	_Atomic uint16_t slots[MODULE_SLOTS]; /* a hash table of modules */
	_Alignas(64) char text[MODULE_LIMIT * MODULE_UNIT];
};

#define STORE_DEPOT_SIZE (sizeof(struct fuw_depot) + LIVE_MAX_STACKS * sizeof(struct depot_node))
#define STORE_SIZE (sizeof(struct store) + STORE_DEPOT_SIZE)

#endif
