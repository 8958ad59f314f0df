/* Installs the crash handlers in a process under `fastunwind run`, and connects to that when the process dies. */
#include "preload/crash/preload.h"

#include "core/arch/syscall.h"
#include "run/channel.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* close_range(2), which older headers lack. The number is the same on all machines. */
enum { CLOSE_RANGE_CALL = 436, CLOSE_IN_OWN_TABLE = 2 };

bool is_watching;

/* Copied at the start, since the program may clear its environment. */
static struct {
	struct sockaddr_un address;
	char key[CHANNEL_KEY_SIZE];
	uid_t uid;
} listener;

const struct originals *originals(void)
{
	static struct originals found;

	if (!found.sigaction) {
		found.signal = dlsym(RTLD_NEXT, "signal");
		found.sysv_signal = dlsym(RTLD_NEXT, "__sysv_signal");
		found.sigprocmask = dlsym(RTLD_NEXT, "sigprocmask");
		found.sigaction = dlsym(RTLD_NEXT, "sigaction");
		found.pthread_sigmask = dlsym(RTLD_NEXT, "pthread_sigmask");
		found.pthread_create = dlsym(RTLD_NEXT, "pthread_create");
		found.thrd_create = dlsym(RTLD_NEXT, "thrd_create");
	}
	return &found;
}

static int new_socket(void)
{
	return (int)RAW_SYSCALL(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static bool introduce(int fd)
{
	struct ucred peer = {0};
	socklen_t size = sizeof peer;

	return RAW_SYSCALL(SYS_connect, fd, &listener.address, CHANNEL_ADDRESS_SIZE) == 0 &&
	       RAW_SYSCALL(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.uid == listener.uid &&
	       RAW_SYSCALL(SYS_write, fd, listener.key, sizeof listener.key) == sizeof listener.key;
}

/* A process that has outlived `fastunwind run`, or cannot reach it, leaves its raw report on standard error. */
static int open_channel(void)
{
	int fd = new_socket();

	/* A leak of descriptors often ends in a crash. Free one, in a copy of the table that no other thread uses. */
	if (fd == -EMFILE && RAW_SYSCALL(CLOSE_RANGE_CALL, STDIN_FILENO, STDIN_FILENO, CLOSE_IN_OWN_TABLE) == 0)
		fd = new_socket();
	if (fd >= 0 && introduce(fd))
		return fd;
	RAW_SYSCALL(SYS_close, fd);
	return (int)RAW_SYSCALL(SYS_dup, STDERR_FILENO);
}

static void close_channel(int fd)
{
	RAW_SYSCALL(SYS_close, fd);
}

/* What follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

static void read_setting(const char *value)
{
	listener.address.sun_family = AF_UNIX;
	for (size_t i = 0; value[i]; i++) {
		if (i < CHANNEL_NAME_SIZE)
			listener.address.sun_path[1 + i] = value[i];
		else if (i < CHANNEL_NAME_SIZE + CHANNEL_KEY_SIZE)
			listener.key[i - CHANNEL_NAME_SIZE] = value[i];
		else
			listener.uid = listener.uid * 10 + (uid_t)(value[i] - '0');
	}
}

static int next_sigaction(int signo, const struct sigaction *action, struct sigaction *old)
{
#ifdef __GLIBC__
	extern sigaction_call __sigaction;

	if (!is_watching)
		return __sigaction(signo, action, old);
#endif
	return originals()->sigaction(signo, action, old);
}

/* Calls nothing that sanitizers and other preloaded libraries replace, because those have not started yet. */
static void start_watching(char *const *environment)
{
	static const struct crash_reader reader = {open_channel, close_channel};
	const char *value = NULL;

	originals();
	for (; environment && *environment && !value; environment++)
		value = after(*environment, CHANNEL_VARIABLE "=");
	read_setting(value ? value : "");
	fuw_private_crash_install(&reader, next_sigaction);
	is_watching = true;
}

#ifdef __GLIBC__
/* Linked with -z initfirst, to see crashes in other constructors. So this runs before libc has set `environ`. */
__attribute__((constructor)) static void start(int argc, char **argv, char **environment)
{
	(void)argc;
	(void)argv;
	start_watching(environment);
}
#else
__attribute__((constructor)) static void start(void)
{
	start_watching(environ);
}
#endif
