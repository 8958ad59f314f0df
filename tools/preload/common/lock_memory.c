/*
 * mlockall(2) holds the whole address space against the limit, our libraries' caches included, though most of them are
 * never touched. When that is what makes it fail, the program's mappings are locked one by one. When it succeeds, our
 * libraries are unlocked again, which leaves the program the rest of its limit.
 */
#include "preload/common/private.h"

#include "core/arch/syscall.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* MCL_ONFAULT and MLOCK_ONFAULT, which older headers lack. */
enum { ALL_ON_FAULT = 4, RANGE_ON_FAULT = 1 };

struct locking {
	struct fuw_module ours[2]; /* the lower first */
	int flags;
	bool only_counts;
	uint64_t size;
};

static void take_range(struct locking *locking, uintptr_t start, uintptr_t end)
{
	if (start >= end)
		return;
	locking->size += end - start;
	/* As in mlockall(), pages that cannot be filled are no failure. */
	if (!locking->only_counts)
		RAW_SYSCALL(locking->flags & ALL_ON_FAULT ? SYS_mlock2 : SYS_mlock, start, end - start, RANGE_ON_FAULT);
}

/* The kernel may have merged a mapping of ours with its neighbours. */
static void take_mapping(struct locking *locking, uintptr_t start, uintptr_t end)
{
	for (size_t i = 0; i < 2; i++) {
		const struct fuw_module *const ours = &locking->ours[i];

		take_range(locking, start, end < ours->start ? end : ours->start);
		start = start > ours->end ? start : ours->end;
	}
	take_range(locking, start, end);
}

static bool take_mappings(struct locking *locking)
{
	FILE *const maps = fopen("/proc/self/maps", "re");
	char *line = NULL, *rest;

	if (!maps)
		return false;
	for (size_t room = 0; getline(&line, &room, maps) > 0;) {
		const uintptr_t start = strtoul(line, &rest, 16);

		if (!strstr(line, " /memfd:" SHARED_FILE_NAME " "))
			take_mapping(locking, start, strtoul(rest + 1, NULL, 16));
	}
	free(line);
	fclose(maps);
	return true;
}

static void find_ours(struct fuw_module ours[2])
{
	const uintptr_t helper = (uintptr_t)&live_store, core = (uintptr_t)fuw_stop_name(FUW_STOP_COMPLETE);

	ours[0] = ours[1] = (struct fuw_module){.size = sizeof *ours};
	fuw_module_find((const void *)helper, &ours[helper > core]);
	fuw_module_find((const void *)core, &ours[core > helper]);
}

static void unlock_ours(void)
{
	struct fuw_module ours[2];

	find_ours(ours);
	for (size_t i = 0; i < 2; i++)
		RAW_SYSCALL(SYS_munlock, ours[i].start, ours[i].end - ours[i].start);
}

static bool lock_without_ours(int flags)
{
	struct locking locking = {.flags = flags, .only_counts = true};
	struct rlimit limit;

	find_ours(locking.ours);
	if (!take_mappings(&locking) || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || locking.size > limit.rlim_cur)
		return false;
	locking.only_counts = false;
	return take_mappings(&locking);
}

FUW_API int mlockall(int flags)
{
	const int saved_errno = errno;

	live_own_work(true);

	__typeof__(mlockall) *const next = (__typeof__(mlockall) *)dlsym(RTLD_NEXT, "mlockall");
	int error = next(flags) == 0 ? 0 : errno;

	if (!error)
		unlock_ours();
	else if (error == ENOMEM && lock_without_ours(flags))
		error = flags & MCL_FUTURE && next(flags & ~MCL_CURRENT) != 0 ? errno : 0;
	live_own_work(false);
	errno = error ? error : saved_errno;
	return error ? -1 : 0;
}
