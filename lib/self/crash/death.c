#include "self/crash/death.h"

#include "core/arch/host.h"
#include "core/arch/syscall.h"
#include "core/base/sleep.h"
#include "self/crash/cause.h"
#include "self/crash/crash_report.h"

#include <errno.h>
#include <stdatomic.h>

/* Threads that crash after this many wait for the end in silence. */
enum { REPORTS_MAX = 8 };

/* How long one thread waits for another's report, and how often it looks. */
enum { WAIT_MS = 10000, WAIT_STEP_MS = 2 };

/* A host's handler raises its signal again within this many frames of its trampoline. */
enum { HANDLER_DEPTH_MAX = 16 };

/*
 * The dying process's id, and how many of its threads have begun and ended their reports. The id keeps out what a
 * fork copied and what a vfork child left.
 */
#define DYING_PID(state) ((int64_t)((state) >> 40))
#define BEGUN(state) ((state) >> 20 & 0xfffff)
#define ENDED(state) ((state)&0xfffff)
enum { ONE_BEGUN = 1 << 20, ONE_ENDED = 1 };
static _Atomic uint64_t dying;

static struct crash_room rooms[REPORTS_MAX];
static _Atomic int report_fd = -1;
static const struct crash_reader *_Atomic report_reader;

void fuw_death_report_to_fd(int fd)
{
	report_fd = fd;
}

void fuw_death_report_to_reader(const struct crash_reader *reader)
{
	report_reader = reader;
}

/* Gives how many threads crashed before this one. */
static uint64_t take_turn(int64_t pid)
{
	uint64_t state = dying, before;

	do
		before = DYING_PID(state) == pid ? state : (uint64_t)pid << 40;
	while (!atomic_compare_exchange_weak(&dying, &state, before + ONE_BEGUN));
	return BEGUN(before);
}

static bool is_dying(void)
{
	const uint64_t state = dying;

	return state && DYING_PID(state) == RAW_SYSCALL(SYS_getpid, 0);
}

static bool is_reporting(void)
{
	const uint64_t state = dying;

	return ENDED(state) < BEGUN(state);
}

static void wait_while(bool (*condition)(void))
{
	for (int waited = 0; waited < WAIT_MS && condition(); waited += WAIT_STEP_MS)
		sleep_ns(WAIT_STEP_MS * NS_PER_MS);
}

/* Writing a report takes time, in which another thread must not turn the crash into a clean exit. */
__attribute__((destructor)) static void hold_exit(void)
{
	wait_while(is_dying);
}

/* A handler that raises its own signal again hides the fault. That first delivery is still on the stack. */
static struct delivery first_delivery(struct delivery last, struct crash_room *room)
{
	uintptr_t sps[HANDLER_DEPTH_MAX];
	struct fuw_trace trace = {.size = sizeof trace,
				  .pcs = room->pcs,
				  .sps = sps,
				  .flags = room->flags,
				  .max = HANDLER_DEPTH_MAX,
				  .context = last.context};

	if (!fuw_is_self_sent(last.info) || fuw_capture(&trace) != 0)
		return last;
	for (size_t i = 0; i < trace.count; i++) {
		if (!(trace.flags[i] & FUW_FRAME_SIGNAL))
			continue;

		const struct delivery outer = delivery_at(sps[i]);

		if (fuw_readable(outer.info, sizeof *outer.info) && outer.info->si_signo == last.info->si_signo)
			return outer;
	}
	return last;
}

static void report(const siginfo_t *info, const ucontext_t *context, struct crash_room *room)
{
	const struct delivery delivery = first_delivery((struct delivery){info, context}, room);
	const struct crash_reader *reader = report_reader;
	int fd = report_fd;

	if (fd >= 0)
		fuw_crash_report(fd, &delivery, room);
	if (reader && (fd = reader->open(&delivery)) >= 0) {
		fuw_crash_report(fd, &delivery, room);
		reader->close(fd, &delivery);
	}
}

static void restore_default(int signo)
{
	static const uint64_t default_action[4];

	RAW_SYSCALL(SYS_rt_sigaction, signo, default_action, NULL, sizeof(uint64_t));
}

void fuw_die_unreported(int signo)
{
	restore_default(signo);
	RAW_SYSCALL(SYS_tgkill, RAW_SYSCALL(SYS_getpid, 0), RAW_SYSCALL(SYS_gettid, 0), signo);
}

/* Valgrind and qemu-user would take a queued fault for one of their own. qemu-user has no robust futexes. */
static bool is_emulated(void)
{
	uintptr_t head, size;

	return host_is_valgrind() || RAW_SYSCALL(SYS_get_robust_list, 0, &head, &size) == -ENOSYS;
}

/* The signal strikes on return from the handler, so the core shows the registers and the siginfo of the crash. */
static void raise_again(int64_t pid, const siginfo_t *info, ucontext_t *context)
{
	const int signo = info->si_signo;
	const int64_t tid = RAW_SYSCALL(SYS_gettid, 0);
	const uint64_t all_others = ~(UINT64_C(1) << (signo - 1));

	restore_default(signo);
	if (is_emulated() || RAW_SYSCALL(SYS_rt_tgsigqueueinfo, pid, tid, signo, info) != 0)
		RAW_SYSCALL(SYS_tgkill, pid, tid, signo);
	/* The first process of a namespace survives any signal that is sent, and dies only as the fault recurs. */
	if (pid == 1)
		dying = 0;
	else
		__builtin_memcpy(&context->uc_sigmask, &all_others, sizeof all_others);
}

void fuw_die(const siginfo_t *info, ucontext_t *context)
{
	static const uint64_t all = UINT64_MAX;
	const int64_t pid = RAW_SYSCALL(SYS_getpid, 0);

	RAW_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);

	const uint64_t turn = take_turn(pid);

	if (turn < REPORTS_MAX)
		report(info, context, &rooms[turn]);
	dying += ONE_ENDED;
	/* The first thread to crash ends the process, as it would have without us. */
	wait_while(turn == 0 ? is_reporting : is_dying);
	raise_again(pid, info, context);
}
