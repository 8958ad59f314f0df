/* Reaches the fastunwind command, and hands it the shared memory. System calls are raw: the host may replace libc's. */
#include "preload/common/private.h"

#include "core/base/sleep.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

extern uintptr_t *__libc_stack_end __attribute__((weak));

struct store *live_store;
struct shared_memory live_store_memory, live_stack_memory;
struct session_key live_key;
static uint64_t family;
static struct shared_memory *own_area;
static int64_t joined_pid;

__attribute__((weak)) const char *live_key_variable(void)
{
	return SESSION_VARIABLE;
}

static char *const *own_environment(void)
{
	/* Before libc's constructor, it lies after argc and argv. */
	if (!environ && &__libc_stack_end && __libc_stack_end)
		return (char *const *)(__libc_stack_end + *__libc_stack_end + 2);
	return environ;
}

/* Without string functions, which a sanitizer that has not started yet replaces. */
const char *live_variable(char *const *environment, const char *name)
{
	for (; environment && *environment; environment++) {
		const char *entry = *environment, *rest = name;

		while (*rest && *entry == *rest)
			entry++, rest++;
		if (!*rest && *entry == '=')
			return entry + 1;
	}
	return NULL;
}

const char *live_getenv(const char *name)
{
	return live_variable(own_environment(), name);
}

bool live_find_key(char *const *environment)
{
	const char *value = *live_key.name ? NULL : live_variable(environment, live_key_variable());

	for (size_t i = 0; value && i < sizeof live_key && value[i]; i++)
		((char *)&live_key)[i] = value[i];
	return *live_key.name;
}

/* Once the command has ended, another user could take its name. */
static bool is_trusted(int connection)
{
	struct ucred peer = {0};
	socklen_t size = sizeof peer;

	return RAW_SYSCALL(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       (peer.uid == read_key_number(live_key.user) || peer.uid == RAW_SYSCALL(SYS_geteuid, 0));
}

static int connect_to(enum address_kind kind)
{
	const int connection = (int)RAW_SYSCALL(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	const socklen_t size = session_address(&address, &live_key, kind);
	int64_t result;

	if (connection < 0)
		return connection;
	while ((result = RAW_SYSCALL(SYS_connect, connection, &address, size)) == -EINTR)
		continue;
	if (result == 0 && is_trusted(connection))
		return connection;
	RAW_SYSCALL(SYS_close, connection);
	return -ECONNREFUSED;
}

int live_connect(void)
{
	const int connection = connect_to(ADDRESS_ABSTRACT);

	return connection == -ECONNREFUSED ? connect_to(ADDRESS_FILE) : connection;
}

int live_send(int connection, struct helper_request *request, const struct enclosures *enclosures)
{
	union rights rights;
	struct iovec parts[] = {{request, sizeof *request}, {(void *)enclosures->text, enclosures->text_size}};
	struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
	int64_t result;

	memcpy(request->secret, live_key.secret, sizeof live_key.secret);
	request->pid = (int32_t)RAW_SYSCALL(SYS_getpid, 0);
	request->thread = (int32_t)RAW_SYSCALL(SYS_gettid, 0);
	request->family = family;
	attach_fds(&message, &rights, enclosures->fds, enclosures->fd_count);
	while ((result = RAW_SYSCALL(SYS_sendmsg, connection, &message, MSG_NOSIGNAL)) == -EINTR)
		continue;
	return result < 0 ? (int)result : 0;
}

static int enclose(struct enclosures *enclosures, struct shared_memory *memory, size_t capacity)
{
	const int fd = shared_create(memory, capacity);

	if (fd < 0)
		return fd;
	enclosures->fds[enclosures->fd_count++] = fd;
	return 0;
}

static int found_family(struct enclosures *enclosures)
{
	struct stat status = {0};
	int result = enclose(enclosures, &live_store_memory, STORE_CAPACITY);

	if (result == 0 && !shared_reach(&live_store_memory, sizeof(struct store)))
		result = -ENOMEM;
	if (result == 0)
		result = (int)RAW_SYSCALL(SYS_fstat, enclosures->fds[1], &status);
	family = status.st_ino;
	return result ? result : enclose(enclosures, &live_stack_memory, stacks_size(LIVE_MAX_STACKS));
}

static size_t read_command(char *text, size_t size)
{
	const int64_t fd = RAW_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	const int64_t length = fd < 0 ? 0 : RAW_SYSCALL(SYS_read, fd, text, size - 1);

	for (int64_t i = 0; i + 1 < length; i++)
		if (!text[i])
			text[i] = ' ';
	if (fd >= 0)
		RAW_SYSCALL(SYS_close, fd);
	return strlen(text);
}

/* Gives 0 or a negative errno value. A failure of a new family is sent, and that of a fork is left to the caller. */
static int announce(struct shared_memory *area, size_t capacity, struct enclosures *enclosures)
{
	const int connection = live_connect();
	struct helper_request request = {.kind = REQUEST_JOIN};
	int result = connection < 0 ? connection : enclose(enclosures, area, capacity);

	if (result == 0 && !live_store)
		result = found_family(enclosures);
	if (result == 0)
		result = live_send(connection, &request, enclosures);
	while (enclosures->fd_count)
		RAW_SYSCALL(SYS_close, enclosures->fds[--enclosures->fd_count]);
	request.error = -result;
	if (result != 0 && connection >= 0 && !live_store)
		live_send(connection, &request, enclosures);
	if (connection >= 0)
		RAW_SYSCALL(SYS_close, connection);
	return result;
}

/* The process has one thread, so nobody sees that the limit on descriptors is lifted meanwhile. */
static int announce_without_limit(struct shared_memory *area, size_t capacity, struct enclosures *enclosures)
{
	struct rlimit limit = {0};
	const bool is_lifted =
		RAW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) == 0 && limit.rlim_cur < limit.rlim_max &&
		RAW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, (&(struct rlimit){limit.rlim_max, limit.rlim_max})) == 0;
	const int result = announce(area, capacity, enclosures);

	if (is_lifted)
		RAW_SYSCALL(SYS_prlimit64, 0, RLIMIT_NOFILE, &limit);
	return result;
}

bool live_join(struct shared_memory *area, size_t capacity)
{
	char command[PATH_MAX] = "";

	if (!live_find_key(own_environment()))
		return false;
	live_reset_loader();

	struct enclosures enclosures = {.text = command, .text_size = read_command(command, sizeof command)};
	const int result = live_may_join() ? announce_without_limit(area, capacity, &enclosures) : -ECANCELED;

	if (result == 0) {
		live_store = shared_reach(&live_store_memory, sizeof *live_store);
		own_area = area;
		joined_pid = RAW_SYSCALL(SYS_getpid, 0);
		return true;
	}
	shared_close(area);

	struct stored_child *const self = live_note_child(command, OBSTACLE_CANNOT_JOIN);

	if (self) {
		self->error = -result;
		self->pid = (int32_t)RAW_SYSCALL(SYS_getpid, 0);
	} else if (!live_store) {
		shared_close(&live_store_memory);
		shared_close(&live_stack_memory);
	}
	return false;
}

void live_mark_exec(bool has_execed)
{
	/* The child of a vfork has no area of its own. */
	if (own_area && own_area->views[0] && joined_pid == RAW_SYSCALL(SYS_getpid, 0))
		((struct shared_header *)own_area->views[0])->has_execed = has_execed;
}

bool live_await(int connection, int timeout_ms)
{
	struct timespec left = timespec_of(timeout_ms * NS_PER_MS);
	struct pollfd answer = {.fd = connection, .events = POLLIN};
	int64_t result;

	while ((result = RAW_SYSCALL(SYS_ppoll, &answer, 1, &left, NULL)) == -EINTR)
		continue;
	return result > 0;
}

static int ask_for_common(int connection)
{
	enum { PATIENCE_MS = 1000 };
	union rights rights = {.room = {0}};
	char byte;
	struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = sizeof rights};
	int fds[REQUEST_FDS];

	if (live_send(connection, &(struct helper_request){.kind = REQUEST_COMMON}, &(struct enclosures){0}) != 0 ||
	    !live_await(connection, PATIENCE_MS) ||
	    RAW_SYSCALL(SYS_recvmsg, connection, &message, MSG_CMSG_CLOEXEC) <= 0)
		return -1;
	detach_fds(&message, fds);
	return fds[0];
}

/* Gives a descriptor, or -1. */
static int open_common(void)
{
	const int connection = live_store ? live_connect() : -1;

	if (connection < 0)
		return -1;

	const int fd = ask_for_common(connection);

	RAW_SYSCALL(SYS_close, connection);
	return fd;
}

void live_await_command(void)
{
	const int fd = open_common();

	if (fd >= 0)
		RAW_SYSCALL(SYS_close, fd);
}

void *live_common(void)
{
	static void *common;
	const int fd = common ? -1 : open_common();

	if (fd >= 0) {
		const int64_t start =
			RAW_SYSCALL(SYS_mmap, 0, LIVE_COMMON_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		common = start > 0 ? (void *)start : NULL;
		RAW_SYSCALL(SYS_close, fd);
	}
	return common;
}
