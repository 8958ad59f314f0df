#include "compat/statistics.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { STATISTICS_VERSION = 1, LINE_ROOM = 160 };

_Atomic bool fuw_compat_is_counting = true;
struct call_counts fuw_compat_counts[CALLS];

static const char call_names[CALLS][24] = {"backtrace", "unw_backtrace", "unw_backtrace2", "unw_init_local",
					   "_Unwind_Backtrace"};

/* Empty for standard error. A copy, since hosts overwrite their environment. */
static char path[PATH_MAX];

static void start_afresh(void)
{
	for (size_t call = 0; call < CALLS; call++)
		fuw_compat_counts[call].captures = fuw_compat_counts[call].complete = 0;
}

static __attribute__((constructor)) void read_request(void)
{
	const char *const value = getauxval(AT_SECURE) ? NULL : getenv("FASTUNWIND_COMPAT_STATS");

	if (!value || !*value || strcmp(value, "0") == 0) {
		fuw_compat_is_counting = false;
		return;
	}
	if (*value == '/' && strlen(value) < sizeof path)
		memcpy(path, value, strlen(value) + 1);
	else if (strcmp(value, "1") != 0)
		dprintf(STDERR_FILENO, "fastunwind-compat: FASTUNWIND_COMPAT_STATS is neither 1 nor an absolute path; "
				       "the counts go to standard error\n");
	pthread_atfork(NULL, NULL, start_afresh);
}

/* In one write, so that the lines of two processes do not mix. */
static bool write_counts(int fd)
{
	char text[CALLS * LINE_ROOM];
	size_t length = 0;

	for (size_t call = 0; call < CALLS; call++) {
		const uint64_t complete = fuw_compat_counts[call].complete, captures = fuw_compat_counts[call].captures;

		length += (size_t)snprintf(text + length, LINE_ROOM,
					   "fastunwind-compat: version=%d pid=%d call=%s captures=%" PRIu64
					   " complete=%" PRIu64 "\n",
					   STATISTICS_VERSION, getpid(), call_names[call], captures, complete);
	}
	return write(fd, text, length) == (ssize_t)length;
}

static __attribute__((destructor)) void print_counts(void)
{
	if (!is_counting())
		return;

	const int fd = *path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;

	if (fd < 0 || !write_counts(fd)) {
		if (*path)
			dprintf(STDERR_FILENO, "fastunwind-compat: cannot write %s: %m; the counts follow here\n",
				path);
		write_counts(STDERR_FILENO);
	}
	if (fd >= 0)
		close(fd);
}
