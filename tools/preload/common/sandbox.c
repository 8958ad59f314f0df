/* A seccomp filter may kill for a system call that the program never makes, but we do. */
#include "preload/common/private.h"

#include "core/arch/syscall.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* The most filters under which our calls have been tried. */
static uint32_t tried_filters;

static bool are_untried(uint32_t filters)
{
	return filters > read_key_number(live_key.filters) && filters > tried_filters;
}

bool live_is_confined(void)
{
	return are_untried(seccomp_filter_count(0));
}

bool live_may_be_confined(void)
{
	return are_untried(seccomp_filter_count(UINT32_MAX));
}

/* The calls that join and serve a process. Most fail, for want of real arguments. */
static _Noreturn void make_our_calls(void)
{
	static const int16_t calls[] = {SYS_connect,	  SYS_getsockopt, SYS_sendmsg, SYS_recvmsg,
					SYS_ppoll,	  SYS_ftruncate,  SYS_mremap,  SYS_munlock,
					SYS_timer_create, SYS_tgkill,	  SYS_waitid,  SYS_pwrite64};

	/* A limit of one byte also stops a core that would go to a pipe. */
	RAW_SYSCALL(SYS_prlimit64, 0, RLIMIT_CORE, (&(struct rlimit){1, 1}), NULL);
	RAW_SYSCALL(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	RAW_SYSCALL(SYS_memfd_create, SHARED_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
		RAW_SYSCALL(calls[i], -1, -1, -1, -1, -1, -1);
	for (;;)
		RAW_SYSCALL(SYS_exit_group, 0);
}

bool live_may_join(void)
{
	const uint64_t all = UINT64_MAX;
	uint64_t mask;
	int status = 0;

	if (!live_is_confined())
		return true;
	/* So a filter that traps kills the copy too. Its end sends no signal, and wait() does not see it. */
	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);

	const int64_t copy = RAW_SYSCALL(SYS_clone, 0, 0, 0, 0, 0);

	if (copy == 0)
		make_our_calls();

	const bool has_survived =
		copy > 0 && RAW_SYSCALL(SYS_wait4, copy, &status, __WCLONE, NULL) == copy && status == 0;

	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
	if (has_survived)
		tried_filters = seccomp_filter_count(0);
	return has_survived;
}
