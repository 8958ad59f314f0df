/* The waits that a sample's signal could end: it stays pending while a handler has it blocked. */
#undef _FORTIFY_SOURCE
#include "fastunwind.h"
#include "preload/profile/signals.h"
#include "preload/profile/timer.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

/* glibc declares it only for fortified programs. */
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t size);

static __typeof__(ppoll) *next_ppoll;
static __typeof__(__ppoll_chk) *next___ppoll_chk;
static __typeof__(pselect) *next_pselect;
static __typeof__(epoll_pwait) *next_epoll_pwait;
static __typeof__(epoll_pwait2) *next_epoll_pwait2;
static __typeof__(sigsuspend) *next_sigsuspend;
static __typeof__(sigtimedwait) *next_sigtimedwait;

#define FIND_NEXT(name) (next_##name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* As a constructor, so that no handler is the first to need them. Earlier constructors come through here too. */
static __attribute__((constructor)) void find_next(void)
{
	if (next_sigtimedwait)
		return;
	FIND_NEXT(ppoll);
	FIND_NEXT(__ppoll_chk);
	FIND_NEXT(pselect);
	FIND_NEXT(epoll_pwait);
	FIND_NEXT(epoll_pwait2);
	FIND_NEXT(sigsuspend);
	FIND_NEXT(sigtimedwait);
}

/* The body of a function with a parameter `mask`. */
#define WAIT_WITH_MASK(name, ...)                                 \
	find_next();                                              \
	if (!mask)                                                \
		return next_##name(__VA_ARGS__);                  \
	const struct masked_wait wait = signals_begin_wait(mask); \
	int result;                                               \
	mask = &wait.mask;                                        \
	do                                                        \
		result = next_##name(__VA_ARGS__);                \
	while (!signals_end_wait(&wait, result));                 \
	return result

FUW_API int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
	WAIT_WITH_MASK(ppoll, fds, count, timeout, mask);
}

FUW_API int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask,
			size_t size)
{
	WAIT_WITH_MASK(__ppoll_chk, fds, count, timeout, mask, size);
}

FUW_API int pselect(int count, fd_set *readers, fd_set *writers, fd_set *errors, const struct timespec *timeout,
		    const sigset_t *mask)
{
	WAIT_WITH_MASK(pselect, count, readers, writers, errors, timeout, mask);
}

FUW_API int epoll_pwait(int epoll, struct epoll_event *events, int count, int timeout_ms, const sigset_t *mask)
{
	WAIT_WITH_MASK(epoll_pwait, epoll, events, count, timeout_ms, mask);
}

FUW_API int epoll_pwait2(int epoll, struct epoll_event *events, int count, const struct timespec *timeout,
			 const sigset_t *mask)
{
	WAIT_WITH_MASK(epoll_pwait2, epoll, events, count, timeout, mask);
}

FUW_API int sigsuspend(const sigset_t *mask)
{
	const struct masked_wait wait = signals_begin_wait(mask);
	int result;

	find_next();
	do
		result = next_sigsuspend(&wait.mask);
	while (!signals_end_wait(&wait, result));
	return result;
}

/* A sample's signal was pending before the call, so the time that has passed is too short to take off. */
FUW_API int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
	siginfo_t own;
	int signo;

	find_next();
	do
		signo = next_sigtimedwait(set, &own, timeout);
	while (signo > 0 && is_sample_signal(&own));
	if (signo > 0 && info)
		*info = own;
	return signo;
}

FUW_API int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
	return sigtimedwait(set, info, NULL);
}

FUW_API int sigwait(const sigset_t *set, int *signo)
{
	int result;

	do
		result = sigtimedwait(set, NULL, NULL);
	while (result < 0 && errno == EINTR);
	if (result < 0)
		return errno;
	*signo = result;
	return 0;
}
