/* Makes the shared memory and hands it to the session. System calls are raw: the host may replace libc's. */
#include "preload/common/live_private.h"

#include "core/arch/syscall.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

extern uintptr_t *__libc_stack_end __attribute__((weak));

struct store *live_store;
static struct session_key key;
static uint64_t family;

static char *const *environment(void)
{
	/* Before libc's constructor, it lies after argc and argv. */
	if (!environ && &__libc_stack_end && __libc_stack_end)
		return (char *const *)(__libc_stack_end + *__libc_stack_end + 2);
	return environ;
}

const char *live_getenv(const char *name)
{
	const size_t length = strlen(name);

	for (char *const *entry = environment(); entry && *entry; entry++)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return *entry + length + 1;
	return NULL;
}

/* Kept, because the program may clear its environment before it forks. */
static bool find_key(void)
{
	const char *value = *key.name ? NULL : live_getenv(SESSION_VARIABLE);

	if (value && strlen(value) == sizeof key)
		memcpy(&key, value, sizeof key);
	return *key.name;
}

/* Once the session has ended, another user could take its name. */
static bool is_trusted(int connection)
{
	struct ucred peer = {0};
	socklen_t size = sizeof peer;
	char user[USER_DIGITS];

	if (RAW_SYSCALL(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return false;
	write_hex(user, (const uint8_t *)&peer.uid, sizeof peer.uid);
	return memcmp(user, key.user, sizeof user) == 0 || peer.uid == RAW_SYSCALL(SYS_geteuid, 0);
}

int live_connect(void)
{
	const int connection = (int)RAW_SYSCALL(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	const socklen_t size = session_address(&address, &key);
	int64_t result;

	if (connection < 0)
		return connection;
	while ((result = RAW_SYSCALL(SYS_connect, connection, &address, size)) == -EINTR)
		continue;
	if (result == 0 && is_trusted(connection))
		return connection;
	RAW_SYSCALL(SYS_close, connection);
	return -1;
}

bool live_send(int connection, struct request *request, const int *fds, size_t fd_count)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(2 * sizeof(int))];
	} rights = {.room = {0}};
	struct iovec bytes = {request, offsetof(struct request, text) + strlen(request->text)};
	struct msghdr message = {.msg_iov = &bytes, .msg_iovlen = 1};
	int64_t result;

	memcpy(request->secret, key.secret, sizeof key.secret);
	request->thread = (int32_t)RAW_SYSCALL(SYS_gettid, 0);
	if (fd_count) {
		rights.header.cmsg_len = CMSG_LEN(fd_count * sizeof *fds);
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&rights.header), fds, fd_count * sizeof *fds);
		message.msg_control = &rights;
		message.msg_controllen = CMSG_SPACE(fd_count * sizeof *fds);
	}
	while ((result = RAW_SYSCALL(SYS_sendmsg, connection, &message, MSG_NOSIGNAL)) == -EINTR)
		continue;
	return result > 0;
}

/* Gives the address or a negative errno. *fd is to be closed unless it is negative. */
static int64_t share(size_t size, int *fd)
{
	struct rlimit limit = {0};

	/* A larger file would raise SIGXFSZ. */
	if (RAW_SYSCALL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) == 0 && limit.rlim_cur < size)
		return -EFBIG;
	*fd = (int)RAW_SYSCALL(SYS_memfd_create, "fastunwind", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	int64_t result = *fd < 0 ? *fd : RAW_SYSCALL(SYS_ftruncate, *fd, size);

	if (result == 0)
		result = RAW_SYSCALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, *fd, 0);
	if (result > 0)
		RAW_SYSCALL(SYS_madvise, result, size, MADV_DONTDUMP);
	return result;
}

static int64_t make_store(int *fd)
{
	const int64_t address = share(STORE_SIZE, fd);
	struct stat status = {0};

	if (address > 0) {
		RAW_SYSCALL(SYS_fstat, *fd, &status);
		family = status.st_ino;
		fuw_private_depot_place((struct store *)address + 1, STORE_DEPOT_SIZE);
		live_store = (struct store *)address;
	}
	return address;
}

static void read_command(char *text, size_t size)
{
	const int64_t fd = RAW_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	const int64_t length = fd < 0 ? 0 : RAW_SYSCALL(SYS_read, fd, text, size - 1);

	for (int64_t i = 0; i + 1 < length; i++)
		if (!text[i])
			text[i] = ' ';
	if (fd >= 0)
		RAW_SYSCALL(SYS_close, fd);
}

void *live_open(size_t area_size)
{
	const int connection = find_key() ? live_connect() : -1;
	struct request request = {.kind = REQUEST_ANNOUNCE};
	int fds[2] = {-1, -1};

	if (connection < 0)
		return NULL;

	const int64_t area = share(area_size, &fds[0]);
	const int64_t outcome = area < 0 || live_store ? area : make_store(&fds[1]);

	request.error = outcome < 0 ? (int32_t)-outcome : 0;
	request.family = family;
	read_command(request.text, sizeof request.text);

	const bool sent = live_send(connection, &request, fds, outcome < 0 ? 0 : fds[1] < 0 ? 1 : 2);

	for (size_t i = 0; i < 2; i++)
		if (fds[i] >= 0)
			RAW_SYSCALL(SYS_close, fds[i]);
	RAW_SYSCALL(SYS_close, connection);
	if (sent && outcome > 0)
		return (void *)area;
	if (area > 0)
		raw_unmap((void *)area, area_size);
	return NULL;
}
