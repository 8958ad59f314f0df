/* Says, before it starts, why the loader will not preload anything into a command. */
#include "launch/launch.h"

#include "common/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

const struct obstacle_words obstacle_words[OBSTACLE_KINDS] = {
	[OBSTACLE_STATIC] = {"is statically linked", "link it dynamically"},
	[OBSTACLE_SET_UID] = {"is set-uid", "use a copy without that bit"},
	[OBSTACLE_SET_GID] = {"is set-gid", "use a copy without that bit"},
	[OBSTACLE_CAPABILITIES] = {"has file capabilities", "use a copy without them"},
	[OBSTACLE_NO_PRELOAD] = {"was started without our LD_PRELOAD", "have its parent pass that variable on"},
	[OBSTACLE_NO_KEY] = {"was started without FASTUNWIND_SESSION", "have its parent pass that variable on"},
	[OBSTACLE_CANNOT_JOIN] = {"did not reach fastunwind: it ended while loading, or is in a sandbox",
				  "let it see /tmp or share the network namespace"},
	[OBSTACLE_32_BIT] = {"is a 32-bit program", "build it for 64 bits"},
	[OBSTACLE_OTHER_MACHINE] = {"is for another machine", "use a fastunwind built for that machine"},
	[OBSTACLE_OTHER_LIBC] = {"uses another C library", "use a fastunwind built with that library"},
	[OBSTACLE_OLDER_LIBC] = {"uses an older glibc", "use a fastunwind built with that glibc"},
	[OBSTACLE_NO_HELPER] = {"could not read our libraries", "make them readable to its user, and in its root"},
};

static int look_up(const char *name, char path[PATH_MAX])
{
	return program_look_up(name, getenv("PATH"), path);
}

/* The program that env(1) would run with the arguments of a #! line. NULL when that cannot be told. */
static const char *program_behind_env(char *arguments)
{
	char *rest;
	const char *word = strtok_r(arguments, " \t", &rest);

	while (word && (strcmp(word, "-S") == 0 || strchr(word, '=')))
		word = strtok_r(NULL, " \t", &rest);
	return word && *word != '-' ? word : NULL;
}

/* Leaves in `path` the file that the answer is about. */
static enum obstacle find_obstacle(char path[PATH_MAX], bool *is_interpreter)
{
	enum { ENV_DEPTH_MAX = 5 };

	for (int depth = 0; depth < ENV_DEPTH_MAX; depth++) {
		struct interpreter interpreter;
		const enum obstacle obstacle = program_obstacle(AT_FDCWD, path, &interpreter);

		if (!*interpreter.path)
			return obstacle;
		*is_interpreter = true;
		memcpy(path, interpreter.path, sizeof interpreter.path);

		const char *const name = !obstacle && strcmp(basename(path), "env") == 0
						 ? program_behind_env(interpreter.arguments)
						 : NULL;

		if (!name || look_up(name, path) != 0)
			return obstacle;
	}
	return OBSTACLE_NONE;
}

enum obstacle launch_obstacle(char *const *argv)
{
	char path[PATH_MAX];

	return look_up(argv[0], path) == 0 ? find_obstacle(path, &(bool){false}) : OBSTACLE_NONE;
}

bool launch_can_preload(struct launch *launch, const char *loss)
{
	const char *name = launch->argv[0];
	char path[PATH_MAX];
	bool is_interpreter = false;
	const int error = look_up(name, path);

	if (error) {
		launch_cannot_run(launch, error);
		return false;
	}

	const enum obstacle obstacle = find_obstacle(path, &is_interpreter);
	const struct obstacle_words *const words = &obstacle_words[obstacle];

	if (obstacle && is_interpreter)
		message("%s is run by %s, which %s, so nothing can be preloaded and %s; %s", name, path, words->what,
			loss, words->way_out);
	else if (obstacle)
		message("%s %s, so nothing can be preloaded and %s; %s", path, words->what, loss, words->way_out);
	return !obstacle;
}

void launch_cannot_run(struct launch *launch, int error)
{
	const char *name = launch->argv[0];
	char path[PATH_MAX];

	launch->failure = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	if (error != ENOENT)
		message("cannot run %s: %s; check that it is a program and may be executed", name, strerror(error));
	else if (look_up(name, path) == 0)
		message("cannot run %s: its interpreter was not found; check its #! line or its ELF loader", path);
	else if (strchr(name, '/'))
		message("%s: command not found; check its path", name);
	else
		message("%s: command not found; check its name and PATH", name);
}

bool launch_is_hopeless(const struct launch *launch)
{
	return launch->failure != 0;
}
