/* A stack comes back whole from the depot, from another thread, as a raw trace, and in a crash report. */
// needs: api
#include <stdio.h>
#include <sys/syscall.h>

#include "tests/scenarios/harness/harness.h"

static struct fuw_depot *depot;
static char text[64 * KIB];

static FRAME void *check_depot(void *arg)
{
	struct trace trace;
	uint32_t id = 0, first = 0;

	ENTER();
	for (volatile int round = 0; round < ROUNDS; round++) {
		TAKE_BY(trace, id = fuw_depot_capture(depot, MAX_FRAMES));
		first = first ? first : id;
		EXPECT(id && id == first);
		trace.count = fuw_depot_get(depot, id, trace.pcs, MAX_FRAMES);
		expect_trace(&trace, "the depot");
		EXPECT(fuw_depot_put(depot, trace.pcs, trace.count) == id);
	}
	LEAVE();
	return arg;
}

/* The text must name each real caller, in order; the first of them in this program. */
static void expect_written(int fd)
{
	const ssize_t size = pread(fd, text, sizeof text - 1, 0);
	const char *at = text;
	char field[32];

	EXPECT(size > 0);
	text[size] = '\0';
	for (size_t left = chain.count; left--;) {
		snprintf(field, sizeof field, " pc=%p ", chain.pc[left]);
		if (!(at = strstr(at, field)))
			fail("wrong: no%sin\n%s", field, text);
		EXPECT(left < chain.count - 1 || strstr(at, "/case\n") == strchr(at, '\n') - strlen("/case"));
	}
	EXPECT(strstr(at, " end frames=") && ftruncate(fd, 0) == 0);
}

static FRAME void check_writers(int fd)
{
	void *pcs[MAX_FRAMES];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = MAX_FRAMES};
	int status;

	ENTER();
	WATCHED(EXPECT(fuw_capture(&trace) == 0 && fuw_write_trace(fd, &trace) == 0));
	expect_written(fd);

	const pid_t child = fork();

	if (!child) {
		EXPECT(fuw_crash_install(fd) == 0);
		call_pointer(UNMAPPED);
	}
	NEED(waitpid(child, &status, 0) == child);
	EXPECT(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
	expect_written(fd);
	LEAVE();
}

static _Atomic pid_t spinner;
static void *_Atomic spinner_caller;

static FRAME void spin(void)
{
	spinner_caller = __builtin_return_address(0);
	spinner = (pid_t)syscall(SYS_gettid);
	while (spinner)
		continue;
}

static void *spinning_thread(void *arg)
{
	spin();
	return arg;
}

static void check_other_thread(void)
{
	const pthread_t thread = start_thread(spinning_thread, NULL, NULL, 0);
	void *pcs[MAX_FRAMES];

	while (!spinner)
		sched_yield();
	EXPECT(fuw_backtrace_thread(spinner, pcs, MAX_FRAMES, 60000) > 2 && pcs[1] == spinner_caller);
	spinner = 0;
	join_thread(thread);
}

FRAME void test(void)
{
	const int fd = open("raw", O_RDWR | O_CREAT | O_TRUNC | O_APPEND, 0600);

	ENTER();
	depot = fuw_depot_create(256 * KIB);
	NEED(fd >= 0 && depot);
	check_depot(NULL);
	in_thread(check_depot, NULL);
	check_writers(fd);
	check_other_thread();
	LEAVE();
}
