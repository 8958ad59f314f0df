/*
 * A filter answers the probes with an errno, from the start or only after they have worked. No page is then called
 * readable that is not, and no capture crashes or invents a frame. While one probe is left, all stays exact.
 */
// needs: native plain
// once
#include <sys/auxv.h>

#include "tests/scenarios/harness/filter.h"

static const long probes[] = {SYS_rt_sigprocmask, SYS_futex, SYS_process_vm_readv};

struct trial {
	size_t first, count; /* of the probes that are refused */
	int error;
	bool warm;
};

static FRAME void *under_filter(void *arg)
{
	const struct trial *trial = arg;
#if HAS_API
	char *page = guarded(PAGE), *guard = page + PAGE;
#endif

	ENTER();
	if (trial->warm) {
		check_here("before the filter");
#if HAS_API
		EXPECT(fuw_readable(page, 1) && !fuw_readable(guard, 1));
#endif
	}
	refuse_calls(probes + trial->first, trial->count, trial->error);
#if HAS_API
	if (fuw_readable(guard, 1) || fuw_readable(UNMAPPED, 1))
		fail("wrong: a guard is readable with errno %d for %zu probes", trial->error, trial->count);
	/* EFAULT is how a probe says "unreadable". */
	EXPECT(fuw_readable(page, 1) || trial->count == COUNT(probes) || trial->error == EFAULT);
#endif
	if (trial->count == COUNT(probes) || trial->error == EFAULT) {
		struct trace trace;

		chain.optional = chain.count;
		TAKE(trace);
		expect_trace(&trace, "with no probe left");
	} else {
		check_below(10, "with one probe left");
		shim_stops = STOP(UNREADABLE) | STOP(BAD_STACK);
		with_frame_pointer(checking_callee, (char *)getauxval(AT_EXECFN) + 64 * KIB);
	}
	LEAVE();
	return NULL;
}

FRAME void test(void)
{
	static const int errors[] = {EPERM, ENOSYS, EINVAL, EFAULT, EACCES, EINTR, ENOMEM, 0};
	static const size_t refused[][2] = {{0, 1}, {0, 2}, {1, 2}, {0, 3}};

	ENTER();
	for (size_t e = 0; e < COUNT(errors); e++)
		for (size_t r = 0; r < COUNT(refused); r++)
			for (int warm = 0; warm < 2; warm++)
				in_child(under_filter, &(struct trial){refused[r][0], refused[r][1], errors[e], warm});
	LEAVE();
}
