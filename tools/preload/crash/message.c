/*
 * A what() of the program's may fault, wait for a lock or write somewhere, and the process would then not die as it
 * does alone. So it runs in a copy of the process, which has no descriptors and little time.
 */
#include "preload/crash/message.h"

#include "core/base/sleep.h"
#include "preload/common/private.h"
#include "preload/crash/crash.h"
#include "preload/crash/facts.h"

#include <limits.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { PATIENCE_MS = 2000, WAIT_STEP_MS = 1, STACK_NEEDED = 6 << 10 };

/* Without close_range(2), only the first descriptors are closed. */
enum { CLOSED_ONE_BY_ONE = 1024 };

struct shared_message {
	bool is_whole;
	char text[EXCEPTION_TEXT_MAX + 1];
};

/* All signals are blocked, so a fault ends the copy unreported. But abort() unblocks its own. */
static void isolate(void)
{
	static const uint64_t default_action[4];

	RAW_SYSCALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
	RAW_SYSCALL(SYS_prctl, PR_SET_DUMPABLE, 0);
	RAW_SYSCALL(SYS_rt_sigaction, SIGABRT, default_action, NULL, sizeof(uint64_t));
	if (RAW_SYSCALL(CLOSE_RANGE_CALL, 0, UINT_MAX, 0) != 0)
		for (int fd = 0; fd < CLOSED_ONE_BY_ONE; fd++)
			RAW_SYSCALL(SYS_close, fd);
}

static void answer_and_exit(const struct uncaught *uncaught, int64_t parent, volatile struct shared_message *answer)
{
	isolate();

	/* The parent may have died before we asked to die with it. */
	const char *const text =
		RAW_SYSCALL(SYS_getppid, 0) == parent ? uncaught->programs_what(uncaught->exception) : NULL;

	for (size_t i = 0; text && i < EXCEPTION_TEXT_MAX && text[i]; i++)
		answer->text[i] = text[i];
	answer->is_whole = text != NULL;
	RAW_SYSCALL(SYS_exit_group, 0);
}

static void wait_or_kill(int64_t copy)
{
	const int64_t deadline = monotonic_ns() + PATIENCE_MS * NS_PER_MS;

	while (RAW_SYSCALL(SYS_wait4, copy, NULL, WNOHANG | __WALL, NULL) == 0) {
		const int64_t late = monotonic_ns() - deadline;

		/* It is reaped too, or an ancestor would get a child that it never had. */
		if (late > 0)
			RAW_SYSCALL(SYS_kill, copy, SIGKILL);
		if (late > PATIENCE_MS * NS_PER_MS)
			return;
		sleep_ns(WAIT_STEP_MS * NS_PER_MS);
	}
}

/* The program's own alternate stack may be small. */
static bool has_room(void)
{
	stack_t stack = {0};

	RAW_SYSCALL(SYS_sigaltstack, NULL, &stack);
	return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.ss_sp >= STACK_NEEDED;
}

const char *ask_for_message(const struct uncaught *uncaught)
{
	/* A sandbox may kill for a fork. */
	if (!has_room() || live_may_be_confined())
		return NULL;

	const int64_t parent = RAW_SYSCALL(SYS_getpid, 0);
	const int64_t shared = RAW_SYSCALL(SYS_mmap, 0, sizeof(struct shared_message), PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (shared < 0)
		return NULL;

	struct shared_message *const answer = (struct shared_message *)shared;
	/* A fork with no signal at its end, which the program's own waits do not see. */
	const int64_t copy = RAW_SYSCALL(SYS_clone, 0);

	if (copy == 0)
		answer_and_exit(uncaught, parent, answer);
	if (copy > 0)
		wait_or_kill(copy);
	return answer->is_whole ? answer->text : NULL;
}
