/*
 * Replaces the calls that start another program. Each start is noted, so that the fastunwind command knows which
 * programs it did not see, and why. A program whose loader would choke on our libraries starts without them.
 * All this may run in a signal handler, or in the child of a vfork.
 */
#include "preload/common/private.h"

#include "core/arch/syscall.h"
#include "core/base/sleep.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRELOAD_VARIABLE "LD_PRELOAD"

typedef int spawn_function(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
			   const posix_spawnattr_t *attributes, char *const argv[], char *const environment[]);

static struct {
	__typeof__(execve) *execve, *execvpe;
	__typeof__(fexecve) *fexecve;
	spawn_function *spawn, *spawnp;
	__typeof__(system) *system;
	__typeof__(popen) *popen;
} next;

enum way { EXECVE, EXECVPE, FEXECVE, EXECVEAT, SPAWN, SPAWNP };

struct start {
	enum way way;
	int folder, flags;
	const char *path;
	char *const *argv, *const *environment;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
	pid_t pid; /* result of a spawn */
};

__attribute__((weak)) uint64_t live_before_exec(void)
{
	return 0;
}

__attribute__((weak)) void live_after_exec(uint64_t saved)
{
	(void)saved;
}

__attribute__((weak)) bool live_must_come_first(void)
{
	return false;
}

/* As a constructor, so that no handler or child is the first to need them. Earlier constructors come here too. */
static __attribute__((constructor)) void find_next(void)
{
	if (next.popen)
		return;
	next.execve = (__typeof__(next.execve))dlsym(RTLD_NEXT, "execve");
	next.execvpe = (__typeof__(next.execve))dlsym(RTLD_NEXT, "execvpe");
	next.fexecve = (__typeof__(next.fexecve))dlsym(RTLD_NEXT, "fexecve");
	next.spawn = (spawn_function *)dlsym(RTLD_NEXT, "posix_spawn");
	next.spawnp = (spawn_function *)dlsym(RTLD_NEXT, "posix_spawnp");
	next.system = (__typeof__(next.system))dlsym(RTLD_NEXT, "system");
	next.popen = (__typeof__(next.popen))dlsym(RTLD_NEXT, "popen");
}

/* The path by which the loader knows the module that holds an address. */
static __attribute__((noinline)) const char *path_of(const void *address)
{
	struct fuw_module module = {.size = sizeof module};

	return fuw_module_find(address, &module) == 0 && module.path ? module.path : "";
}

static const char *helper_path(void)
{
	return path_of(&next);
}

static const char *core_path(void)
{
	return path_of(fuw_stop_name(FUW_STOP_COMPLETE));
}

static enum obstacle environment_obstacle(char *const *environment)
{
	const char *const preloaded = live_variable(environment, PRELOAD_VARIABLE), *const helper = helper_path();

	if (!preloaded || !strstr(preloaded, helper))
		return OBSTACLE_NO_PRELOAD;
	if (RAW_SYSCALL(SYS_faccessat, AT_FDCWD, helper, R_OK) != 0 ||
	    RAW_SYSCALL(SYS_faccessat, AT_FDCWD, core_path(), R_OK) != 0)
		return OBSTACLE_NO_HELPER;
	return live_variable(environment, live_key_variable()) ? OBSTACLE_NONE : OBSTACLE_NO_KEY;
}

static __attribute__((noinline)) enum obstacle find_obstacle(const struct start *start, const char *path)
{
	struct interpreter interpreter;
	const enum obstacle in_file = program_obstacle(start->folder, path, &interpreter);
	const enum obstacle in_environment = environment_obstacle(start->environment);

	return in_file && (obstacle_upsets_loader(in_file) || !obstacle_upsets_loader(in_environment)) ? in_file
												       : in_environment;
}

static int call_execveat(const struct start *start, char *const *environment)
{
	errno = (int)-RAW_SYSCALL(SYS_execveat, start->folder, start->path, start->argv, environment, start->flags);
	return -1;
}

static int call_next(struct start *start, char *const *environment)
{
	const uint64_t saved = live_before_exec();
	int result;

	if (start->way == SPAWN || start->way == SPAWNP)
		result = (start->way == SPAWN ? next.spawn : next.spawnp)(&start->pid, start->path, start->actions,
									  start->attributes, start->argv, environment);
	else if (start->way == FEXECVE)
		result = next.fexecve(start->folder, start->argv, environment);
	else if (start->way == EXECVEAT)
		result = call_execveat(start, environment);
	else
		result = (start->way == EXECVE ? next.execve : next.execvpe)(start->path, start->argv, environment);

	const int saved_errno = errno;

	live_after_exec(saved);
	errno = saved_errno;
	return result;
}

static bool is_entry(const char *entry, size_t length, const char *path)
{
	return strncmp(entry, path, length) == 0 && !path[length];
}

/* A sanitizer's runtime must stay first. */
static bool is_sanitizer(const char *entry, size_t length)
{
	return memmem(entry, length, "san.so", 6) || memmem(entry, length, "libclang_rt.", 12);
}

static bool is_behind_another(const char *preloaded)
{
	const char *const first = preloaded + strspn(preloaded, ": "), *const helper = helper_path();

	return !is_entry(first, strcspn(first, ": "), helper);
}

static char *add_entry(char *end, const char *entry, size_t length)
{
	return mempcpy(end[-1] == '=' ? end : stpcpy(end, ":"), entry, length);
}

/* Copies the entries that are not ours: the sanitizers, or the others. */
static char *copy_entries(char *end, const char *entry, bool sanitizers)
{
	const char *const helper = helper_path(), *const core = core_path();

	for (size_t length; (length = strcspn(entry += strspn(entry, ": "), ": ")); entry += length)
		if (!is_entry(entry, length, helper) && !is_entry(entry, length, core) &&
		    is_sanitizer(entry, length) == sanitizers)
			end = add_entry(end, entry, length);
	return end;
}

/* Starts the program with our libraries at the front of LD_PRELOAD, or without them. */
static __attribute__((noinline)) int call_with_new_list(struct start *start, const char *preloaded, bool keeps_us)
{
	const char *const helper = helper_path(), *const core = core_path();
	char setting[sizeof PRELOAD_VARIABLE + strlen(preloaded) + strlen(helper) + strlen(core) + 3];
	char *const value = stpcpy(setting, PRELOAD_VARIABLE "="), *end = copy_entries(value, preloaded, true);
	size_t count = 0, kept = 0;

	if (keeps_us)
		end = add_entry(add_entry(end, helper, strlen(helper)), core, strlen(core));
	*copy_entries(end, preloaded, false) = '\0';
	while (start->environment[count])
		count++;

	char *environment[count + 1];

	for (size_t i = 0; i < count; i++)
		if (start->environment[i] != preloaded - sizeof PRELOAD_VARIABLE)
			environment[kept++] = start->environment[i];
		else if (*value)
			environment[kept++] = setting;
	environment[kept] = NULL;
	return call_next(start, environment);
}

/* The path is that of the file which will be run. */
static int start_file(struct start *start, const char *path)
{
	/* The call will fail, or a spawn's actions change the folder. */
	if (program_check(start->folder, path) != 0)
		return call_next(start, start->environment);

	const enum obstacle obstacle = find_obstacle(start, path);
	const char *const preloaded = live_variable(start->environment, PRELOAD_VARIABLE);
	struct stored_child *const child = live_note_child(path, obstacle);
	const bool is_spawn = start->way == SPAWN || start->way == SPAWNP;
	const bool keeps_us = !obstacle_upsets_loader(obstacle);
	const bool needs_new_list =
		preloaded && (!keeps_us || (!obstacle && live_must_come_first() && is_behind_another(preloaded)));

	if (child && !is_spawn)
		child->pid = (int32_t)RAW_SYSCALL(SYS_getpid, 0);
	live_mark_exec(!is_spawn);

	const int result =
		needs_new_list ? call_with_new_list(start, preloaded, keeps_us) : call_next(start, start->environment);

	live_mark_exec(false);
	if (child)
		child->pid = is_spawn && result == 0 ? start->pid : 0;
	return result;
}

static __attribute__((noinline)) int start_by_name(struct start *start)
{
	char path[PATH_MAX];

	return program_look_up(start->path, live_getenv("PATH"), path) == 0 ? start_file(start, path)
									    : call_next(start, start->environment);
}

static int start_by_descriptor(struct start *start)
{
	static const char folder[] = "/proc/self/fd/";
	char room[sizeof folder + 10] = "", *path = room + sizeof room - 1;
	unsigned rest = (unsigned)start->folder;

	do
		*--path = (char)('0' + rest % 10);
	while (rest /= 10);
	return start_file(start, memcpy(path - (sizeof folder - 1), folder, sizeof folder - 1));
}

static int start_program(struct start *start)
{
	find_next();
	if (!start->path)
		return call_next(start, start->environment);
	if (start->way == FEXECVE || (start->flags & AT_EMPTY_PATH && !*start->path))
		return start_by_descriptor(start);
	if ((start->way == EXECVPE || start->way == SPAWNP) && !strchr(start->path, '/'))
		return start_by_name(start);
	return start_file(start, start->path);
}

static int execute(enum way way, const char *path, char *const *argv, char *const *environment)
{
	return start_program(&(struct start){way, AT_FDCWD, .path = path, .argv = argv, .environment = environment});
}

FUW_API int execve(const char *path, char *const argv[], char *const environment[])
{
	return execute(EXECVE, path, argv, environment);
}

FUW_API int execv(const char *path, char *const argv[])
{
	return execute(EXECVE, path, argv, environ);
}

FUW_API int execvpe(const char *name, char *const argv[], char *const environment[])
{
	return execute(EXECVPE, name, argv, environment);
}

FUW_API int execvp(const char *name, char *const argv[])
{
	return execute(EXECVPE, name, argv, environ);
}

FUW_API int fexecve(int fd, char *const argv[], char *const environment[])
{
	return start_program(&(struct start){FEXECVE, fd, .path = "", .argv = argv, .environment = environment});
}

FUW_API int execveat(int folder, const char *path, char *const argv[], char *const environment[], int flags)
{
	return start_program(&(struct start){EXECVEAT, folder, flags, path, argv, .environment = environment});
}

static int execute_list(enum way way, const char *path, const char *first, va_list rest, bool has_environment)
{
	size_t count = 0;
	va_list copy;

	va_copy(copy, rest);
	for (const char *word = first; word; word = va_arg(copy, const char *))
		count++;
	va_end(copy);

	char *argv[count + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(rest, char *);
	return execute(way, path, argv, has_environment ? va_arg(rest, char *const *) : environ);
}

FUW_API int execl(const char *path, const char *first, ...)
{
	va_list rest;

	va_start(rest, first);

	const int result = execute_list(EXECVE, path, first, rest, false);

	va_end(rest);
	return result;
}

FUW_API int execle(const char *path, const char *first, ...)
{
	va_list rest;

	va_start(rest, first);

	const int result = execute_list(EXECVE, path, first, rest, true);

	va_end(rest);
	return result;
}

FUW_API int execlp(const char *name, const char *first, ...)
{
	va_list rest;

	va_start(rest, first);

	const int result = execute_list(EXECVPE, name, first, rest, false);

	va_end(rest);
	return result;
}

static int spawn(struct start *start, pid_t *pid)
{
	const int error = start_program(start);

	if (!error && pid)
		*pid = start->pid;
	return error;
}

FUW_API int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
			const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
	return spawn(&(struct start){SPAWN, AT_FDCWD, 0, path, argv, environment, actions, attributes, 0}, pid);
}

FUW_API int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
			 const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])
{
	return spawn(&(struct start){SPAWNP, AT_FDCWD, 0, name, argv, environment, actions, attributes, 0}, pid);
}

/* The C library starts the shell by itself. Its pid is not known yet, so only a certain obstacle is noted. */
static uint64_t before_shell(void)
{
	const enum obstacle obstacle = environment_obstacle(environ);
	struct stored_child *const child = obstacle ? live_note_child("/bin/sh", obstacle) : NULL;

	if (child)
		child->pid = (int32_t)RAW_SYSCALL(SYS_getpid, 0);
	find_next();
	return live_before_exec();
}

static void after_shell(uint64_t saved)
{
	const int saved_errno = errno;

	live_after_exec(saved);
	errno = saved_errno;
}

FUW_API int system(const char *command)
{
	const uint64_t saved = before_shell();
	const int status = next.system(command);

	after_shell(saved);
	return status;
}

/* The program may end before the shell has announced itself. glibc keeps its pid behind the stream and one pointer. */
static void expect_shell(const FILE *stream, int64_t start_ns)
{
	const pid_t pid = *(const pid_t *)((const void *const *)(stream + 1) + 1);
	siginfo_t unused;

	if (environment_obstacle(environ) || live_is_confined() ||
	    RAW_SYSCALL(SYS_waitid, P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT, NULL) != 0)
		return;

	struct stored_child *const child = live_note_child("/bin/sh", OBSTACLE_NONE);

	if (child) {
		child->time_ns = start_ns;
		child->pid = pid;
	}
}

FUW_API FILE *popen(const char *command, const char *mode)
{
	const uint64_t saved = before_shell();
	const int64_t start_ns = monotonic_ns();
	FILE *const stream = next.popen(command, mode);

	if (stream)
		expect_shell(stream, start_ns);
	after_shell(saved);
	return stream;
}
