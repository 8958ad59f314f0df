/* A signal at every instruction of fork(), in the parent and in the child, which inherits the trap flag. */
// needs: step glibc
#include "tests/scenarios/harness/filter.h"
#include "tests/scenarios/harness/step.h"

#include <sys/syscall.h>

static pid_t child;

static FRAME void call_fork(void)
{
	child = fork();
}

FRAME void test(void)
{
	int status;

	ENTER();
	in_thread(checking_thread, "first thread"); /* locks are real from now on */
	/* Since glibc 2.41, fork() blocks all signals for a while, and a trap that is blocked kills. */
	refuse_calls((const long[]){SYS_rt_sigprocmask}, 1, EPERM);
	step_through(call_fork, (struct stepping){0});
	check_below(3, child ? "parent" : "child");
	if (!child)
		_exit(0);
	EXPECT(waitpid(child, &status, 0) == child && status == 0);
	LEAVE();
}
