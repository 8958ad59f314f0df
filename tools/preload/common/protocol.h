/* What the helpers and the fastunwind command say to each other and share. Both are of one build: nothing is stored. */
#ifndef FUW_PRELOAD_COMMON_PROTOCOL_H
#define FUW_PRELOAD_COMMON_PROTOCOL_H

#include "fastunwind.h"
#include "preload/common/live.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Each holds a key. `run` has its own, so that it can watch a command that makes a recording. */
#define SESSION_VARIABLE "FASTUNWIND_SESSION"
#define RUN_VARIABLE "FASTUNWIND_RUN"

enum { NAME_DIGITS = 32, NUMBER_DIGITS = 8, SECRET_DIGITS = 32 };

/* All hexadecimal digits. Anybody can connect to the sockets, so a request without the secret is ignored. */
struct session_key {
	char name[NAME_DIGITS], user[NUMBER_DIGITS], secret[SECRET_DIGITS];
	char pid[NUMBER_DIGITS];     /* of the fastunwind command */
	char filters[NUMBER_DIGITS]; /* how many seccomp filters that has */
};

/* An abstract socket is out of reach from another network namespace, and a file from another root. */
enum address_kind { ADDRESS_ABSTRACT, ADDRESS_FILE, ADDRESS_KINDS };

static inline socklen_t session_address(struct sockaddr_un *address, const struct session_key *key,
					enum address_kind kind)
{
	static const char prefix[] = "/tmp/.fastunwind-";

	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	memcpy(address->sun_path, prefix, sizeof prefix - 1);
	memcpy(address->sun_path + sizeof prefix - 1, key->name, NAME_DIGITS);
	if (kind == ADDRESS_ABSTRACT)
		address->sun_path[0] = '\0';
	return offsetof(struct sockaddr_un, sun_path) + sizeof prefix - 1 + NAME_DIGITS;
}

static inline void write_key_number(char digits[NUMBER_DIGITS], uint32_t number)
{
	for (size_t i = NUMBER_DIGITS; i--; number >>= 4)
		digits[i] = "0123456789abcdef"[number & 15];
}

static inline uint32_t read_key_number(const char digits[NUMBER_DIGITS])
{
	uint32_t number = 0;

	for (size_t i = 0; i < NUMBER_DIGITS; i++)
		number = number << 4 | (uint32_t)(digits[i] <= '9' ? digits[i] - '0' : digits[i] - 'a' + 10);
	return number;
}

enum request_kind {
	REQUEST_JOIN = 1, /* brings the area and, for a new family, the store and the stacks; the text is the command */
	REQUEST_MODULE,	  /* brings the file, if it could be opened; the number is the module's */
	REQUEST_START,	  /* the connection is closed once the family has its tables */
	REQUEST_COMMON,	  /* answered with the file behind live_common() */
	REQUEST_CRASH,	  /* see preload/crash/facts.h */
	REQUEST_RECORDING /* needs the session's user in place of the secret; answered with the file's path */
};

/* An even number, so that the kernel finds no room for more in the padding. */
enum { REQUEST_FDS = 4 };

/* One packet. Text may follow it, of less than PATH_MAX bytes. */
struct helper_request {
	char secret[SECRET_DIGITS];
	uint32_t kind;
	uint32_t number;
	int32_t error;	     /* why this process cannot be traced, or 0 */
	int32_t pid, thread; /* as the sender knows them, which may be in another namespace */
	bool needs_table;
	uint64_t family; /* the store's inode */
};

/* Room for the descriptors of one packet. */
union rights {
	struct cmsghdr header;
	char room[CMSG_SPACE(REQUEST_FDS * sizeof(int))];
};

static inline void attach_fds(struct msghdr *message, union rights *rights, const int *fds, size_t count)
{
	if (!count)
		return;
	*rights = (union rights){.room = {0}};
	rights->header.cmsg_len = CMSG_LEN(count * sizeof *fds);
	rights->header.cmsg_level = SOL_SOCKET;
	rights->header.cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(&rights->header), fds, count * sizeof *fds);
	message->msg_control = rights;
	message->msg_controllen = CMSG_SPACE(count * sizeof *fds);
}

/* Fills in REQUEST_FDS descriptors from a packet that was received, with -1 for none. */
static inline void detach_fds(const struct msghdr *message, int *fds)
{
	const struct cmsghdr *const header = CMSG_FIRSTHDR(message);
	const size_t count =
		header && header->cmsg_type == SCM_RIGHTS ? (header->cmsg_len - CMSG_LEN(0)) / sizeof *fds : 0;

	for (size_t i = 0; i < REQUEST_FDS; i++) {
		fds[i] = -1;
		if (i < count)
			memcpy(&fds[i], CMSG_DATA(header) + i * sizeof *fds, sizeof *fds);
	}
}

/*
 * A family is a program, and the forks of it that have not called exec. It shares two files: its stacks, and its
 * store. In the store, a place is a distance from the start in units, and 0 is none.
 */
enum { STORE_UNIT = 16, MODULE_SLOTS = 1 << 14 };
#define STORE_CAPACITY ((UINT64_C(1) << 32) - SHARED_HEADER_SIZE)

struct store {
	_Atomic uint64_t taken; /* bytes after this struct */
	_Atomic uint32_t newest_child;
	_Atomic uint32_t table_count;
	_Atomic bool out_of_stacks, out_of_modules, out_of_children;
	_Atomic bool is_abandoned;		/* the fastunwind command has ended, so nobody reads of children */
	_Atomic uint32_t modules[MODULE_SLOTS]; /* a hash table of places; a module's number is its position there */
	_Atomic uint16_t tables[MODULE_SLOTS];	/* the modules that were given a table, in that order */
};

/* Gives a place for that many bytes, or 0. It may lie beyond what is mapped. */
static inline uint32_t store_take(struct store *store, size_t size)
{
	enum { ALIGNMENT = 64 };
	const uint64_t rounded = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	const uint64_t start =
		(sizeof *store + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + atomic_fetch_add(&store->taken, rounded);

	return start < STORE_CAPACITY && rounded <= STORE_CAPACITY - start ? (uint32_t)(start / STORE_UNIT) : 0;
}

static inline bool is_vdso_path(const char *path)
{
	return strncmp(path, "linux-vdso.so", 13) == 0;
}

struct stored_module {
	_Atomic uint32_t table; /* a place, which the fastunwind command fills */
	uint32_t table_size;
	_Atomic uint64_t version; /* of the file that was announced; 0 before that */
	_Atomic bool is_replaced; /* another file has the path, and no build id tells them apart */
	uint8_t build_id_size;
	uint8_t build_id[FUW_BUILD_ID_MAX];
	char path[];
};

/* A program that was started, or a fork that could not join. */
struct stored_child {
	uint32_t older;	     /* a place */
	_Atomic int32_t pid; /* 0 if it did not start */
	uint32_t obstacle;   /* enum obstacle */
	int32_t error;	     /* of a fork */
	int64_t time_ns;
	char path[];
};

/* A frame is one word: its module's number above its link-time address. In module 0 the address is the real one. */
enum { ADDRESS_BITS = 48, EMPTY_STACK = 1 };

/* A stack's id is its position. The callees of one frame are a tree, which branches on the bits of a hash. */
struct stored_stack {
	uint64_t frame;
	uint32_t caller; /* a lower id */
	_Atomic uint32_t callees;
	_Atomic uint32_t siblings[2];
};

struct stored_stacks {
	_Atomic uint32_t taken; /* ids after EMPTY_STACK */
	_Alignas(64) struct stored_stack at[];
};

static inline size_t stacks_size(size_t count)
{
	return sizeof(struct stored_stacks) + count * sizeof(struct stored_stack);
}

#endif
