/* Whether a helper can be loaded into a program. Signal-safe; the fastunwind command uses it too. */
#ifndef FUW_PRELOAD_COMMON_PROGRAM_H
#define FUW_PRELOAD_COMMON_PROGRAM_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_STATIC,
	OBSTACLE_SET_UID,
	OBSTACLE_SET_GID,
	OBSTACLE_CAPABILITIES,
	OBSTACLE_NO_PRELOAD,
	OBSTACLE_NO_KEY,
	OBSTACLE_CANNOT_JOIN,
	/* For the rest, the loader would complain or give up, so our libraries are taken out of LD_PRELOAD. */
	OBSTACLE_32_BIT,
	OBSTACLE_OTHER_MACHINE,
	OBSTACLE_OTHER_LIBC,
	OBSTACLE_OLDER_LIBC,
	OBSTACLE_NO_HELPER,
	OBSTACLE_KINDS
};

static inline bool obstacle_upsets_loader(enum obstacle obstacle)
{
	return obstacle >= OBSTACLE_32_BIT;
}

/* The kernel's limit on a #! line. */
enum { SCRIPT_LINE_MAX = 256 };

/* The last #! line on the way to the program. */
struct interpreter {
	char path[SCRIPT_LINE_MAX + 1]; /* empty when there is none */
	char *arguments;		/* in the same array */
};

/* The path is relative to the folder, as in openat(2). */
enum obstacle program_obstacle(int folder, const char *path, struct interpreter *interpreter);

/* Gives 0, or the errno value with which exec would fail. */
int program_check(int folder, const char *path);

/* Finds the file that execvp(3) would run with that value of PATH, which may be NULL. Gives 0 or an errno value. */
int program_look_up(const char *name, const char *folders, char path[PATH_MAX]);

/* How many seccomp filters the calling thread has. Before Linux 5.9, only whether it has any. */
uint32_t seccomp_filter_count(uint32_t if_unknown);

#endif
