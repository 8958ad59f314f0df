/* Ways past a preloaded library. Each scenario loses 1000 bytes in one block, unless it says otherwise. */
#include "tests/heap/subject.h"

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): leaks are the subject */
#ifdef LIBRARY
void consume(void *block);
void *produce(size_t size);

void consume(void *block)
{
	free(block);
}

void *produce(size_t size)
{
	return used(malloc(size));
}

/* Calls beside the allocator's, which the variable CALL chooses. */
void call_libc(const char *call);
void call_libc(const char *call)
{
	pid_t child;

	if (strcmp(call, "mmap") == 0)
		REQUIRE(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	if (strcmp(call, "signal") == 0)
		REQUIRE(signal(SIGTERM, SIG_IGN) == SIG_DFL);
	if (strcmp(call, "_exit") == 0)
		_exit(0);
	if (strcmp(call, "dlmopen") == 0)
		((void *(*)(size_t))used(dlsym(used(dlmopen(LM_ID_NEWLM, "./library.so", RTLD_NOW)), "produce")))(1000);
	if (strcmp(call, "spawn") == 0 &&
	    posix_spawn(&child, "./bypass", NULL, NULL, (char *[]){"bypass", "lose", NULL}, (char *[]){NULL}) == 0)
		await(child);
}

#if LIBRARY == 2
/* Only a block that we never see leads to the next one. */
static void **volatile early;

__attribute__((constructor)) static void allocate_early(void)
{
	early = used(malloc(8));
}

void keep(void);
void keep(void)
{
	*early = used(malloc(5));
}
#endif
#else
__attribute__((weak)) void *mallocx(size_t size, int flags);
__attribute__((weak)) void *rallocx(void *block, size_t size, int flags);
__attribute__((weak)) void sdallocx(void *block, size_t size, int flags);
__attribute__((weak)) void *mi_heap_new(void);
__attribute__((weak)) void *mi_heap_malloc(void *heap, size_t size);
void __libc_free(void *block);

static void *volatile kept;

SITE void lose(void)
{
	used(malloc(1000));
}

static void use_library(void *library, int shares_heap)
{
	void (*const consume)(void *) = (void (*)(void *))used(dlsym(used(library), "consume"));
	void *(*const produce)(size_t) = (void *(*)(size_t))used(dlsym(library, "produce"));
	void (*const keep)(void) = (void (*)(void))dlsym(library, "keep");

	for (int i = 0; i < 20; i++) {
		consume(shares_heap ? used(malloc(50)) : produce(50));
		(shares_heap ? free : consume)(produce(60));
	}
	if (keep)
		keep();
	if (!getenv("CLEAN"))
		produce(1000);
	if (getenv("CALL"))
		((void (*)(const char *))used(dlsym(library, "call_libc")))(getenv("CALL"));
}

static void deep_bound(void)
{
	use_library(dlopen("./library.so", RTLD_DEEPBIND | (getenv("LAZY") ? RTLD_LAZY : RTLD_NOW)), !mallocx);
}

static void deep_bound_with_allocator(void)
{
	use_library(dlopen(getenv("LIBRARY"), RTLD_DEEPBIND | RTLD_NOW), 0);
}

static void in_namespace(void)
{
	use_library(dlmopen(LM_ID_NEWLM, getenv("LIBRARY"), RTLD_NOW), 0);
}

/* As Python's ctypes does. */
static void by_handle(void)
{
	((void (*)(void *))used(dlsym(used(dlopen("libc.so.6", RTLD_NOW)), "free")))(used(malloc(30)));
	__libc_free(used(malloc(40)));
	lose();
}

SITE void use_wrappers(void)
{
	free(used(reallocarray(used(malloc(64)), 1000, 8)));
	kept = used(strdup("kept"));
	used(reallocarray(NULL, 125, 8));
}

SITE void use_jemalloc(void)
{
	void **const owner = kept = used(mallocx(16, 0));

	*owner = used(malloc(3));
	sdallocx(used(rallocx(used(malloc(64)), 5000, 0)), 5000, 0);
	used(mallocx(1000, 0));
}

/* Loses nothing, and neither does the child. */
static void use_separate_heap(void)
{
	void **const owner = kept = used(mi_heap_malloc(mi_heap_new(), 16));

	owner[0] = used(malloc(3));

	const pid_t child = fork();

	if (child)
		await(child);
	else
		owner[1] = used(malloc(4));
}

static void sees_no_jemalloc(void)
{
	REQUIRE(!mallocx);
}

static void exits_by_syscall(void)
{
	lose();
	syscall(SYS_exit_group, 0);
}

static void exits_by_instruction(void)
{
	lose();
#ifdef __x86_64__
	__asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(0));
#else
	__asm__ volatile("mov x0, 0; mov x8, %0; svc 0" : : "i"(SYS_exit_group) : "x0", "x8");
#endif
}

static void lose_in_child(void)
{
	const pid_t child = fork();

	if (!child) {
		lose();
		exit(0);
	}
	await(child);
}

static void limit(int resource, rlim_t soft, rlim_t hard)
{
	REQUIRE(setrlimit(resource, &(struct rlimit){soft, hard}) == 0);
}

static void small_files(void)
{
	limit(RLIMIT_FSIZE, 1 << 20, 1 << 20);
	lose_in_child();
}

static void no_descriptors(void)
{
	limit(RLIMIT_NOFILE, 3, 3);
	lose_in_child();
}

static void no_descriptors_at_exit(void)
{
	lose();
	limit(RLIMIT_NOFILE, 3, setting("HARD", 3));
}

static void in_namespaces(void)
{
	if (unshare(CLONE_NEWUSER | (getenv("NETWORK") ? CLONE_NEWNET : CLONE_NEWPID | CLONE_NEWNS)) != 0)
		exit(77);
	lose_in_child();
}

static void killed_child(void)
{
	const pid_t child = fork();

	if (!child) {
		lose();
		raise(SIGKILL);
	}
	waitpid(child, NULL, 0);
}

static void becomes_daemon(void)
{
	REQUIRE(daemon(1, 1) == 0);
	if (!getenv("CLEAN"))
		lose();
}

/* The child makes no call of ours before the command has ended, which closes its input. */
static void leaves_child(void)
{
	char letter;

	if (!_Fork() && read(STDIN_FILENO, &letter, 1) == 0)
		lose();
}

static void opens_shell(void)
{
	FILE *const stream = kept = used(popen(getenv("SHELL_COMMAND"), "r")); /* NOLINT(cert-env33-c) */

	REQUIRE(!getenv("CLEAN") || pclose(stream) == 0);
}

static void spawns_bare(void)
{
	pid_t child;

	REQUIRE(posix_spawn(&child, "./bypass", NULL, NULL, (char *[]){"bypass", "lose", NULL}, (char *[]){NULL}) == 0);
	await(child);
}

/* By a call that we do not replace. */
static void puts_allocator_ahead(void)
{
	char *preload;

	REQUIRE(asprintf(&preload, "./own.so:%s", getenv("LD_PRELOAD")) > 0 && setenv("LD_PRELOAD", preload, 1) == 0);
	syscall(SYS_execve, "./bypass", (char *[]){"bypass", "lose", NULL}, environ);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"lose", lose},
		{"deep-bound", deep_bound},
		{"deep-bound-allocator", deep_bound_with_allocator},
		{"separate-heap", use_separate_heap},
		{"daemon", becomes_daemon},
		{"leaves-child", leaves_child},
		{"shell", opens_shell},
		{"namespace", in_namespace},
		{"handle", by_handle},
		{"wrappers", use_wrappers},
		{"jemalloc", use_jemalloc},
		{"no-jemalloc", sees_no_jemalloc},
		{"syscall", exits_by_syscall},
		{"instruction", exits_by_instruction},
		{"small-files", small_files},
		{"no-descriptors", no_descriptors},
		{"no-descriptors-at-exit", no_descriptors_at_exit},
		{"namespaces", in_namespaces},
		{"killed-child", killed_child},
		{"spawns-bare", spawns_bare},
		{"ahead", puts_allocator_ahead},
		{NULL, NULL},
	};

	return run_scenario(scenarios, argv[argc > 0]);
}
#endif
/* NOLINTEND(clang-analyzer-unix.Malloc) */
