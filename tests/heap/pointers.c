/* Pointers that a search easily misses, and stale ones in new blocks. Kept blocks have 777 bytes, lost ones 1000. */
#include "tests/heap/subject.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc, clang-analyzer-unix.MallocSizeof): leaks are the subject */
enum { PAGE = 65536 };

static void **volatile owners[4];

SITE void *keep(void)
{
	return used(malloc(777));
}

SITE void *lose(void)
{
	return used(malloc(1000));
}

/* As systemd's arrays do. Keeps 4 blocks. */
static void in_slack(void)
{
	static const size_t sizes[] = {9, 41, 1033, 20489};

	for (size_t i = 0; i < 4; i++) {
		owners[i] = used(malloc(sizes[i]));
		owners[i][malloc_usable_size(owners[i]) / sizeof(void *) - 1] = keep();
	}
	lose();
}

static void growth_keeps_slack(void)
{
	uint64_t *numbers = used(malloc(9));
	const size_t last = malloc_usable_size(numbers) / sizeof *numbers - 1;

	numbers[last] = 5;
	numbers = used(realloc(numbers, 5000));
	REQUIRE(numbers[last] == 5);
	free(numbers);
}

SITE void free_owner(size_t size, size_t position)
{
	void **const owner = used(malloc(size));

	owner[position] = lose();
	free(used(owner));
}

/* Each new block takes the place of one that pointed to a lost one. Loses 3 blocks. */
static void in_reused_memory(void)
{
	free_owner(200, 12);
	owners[0] = used(malloc(200));
	free_owner(6000, 700);
	owners[1] = used(malloc(6000));
	owners[2] = used(malloc(30000));
	owners[2][3000] = lose();
	owners[2] = used(realloc(used(realloc(owners[2], 2000)), 30000));
	growth_keeps_slack();
}

/* The child does not write the page that points to the block which realloc() has made its own. */
static void in_unwritten_page(void)
{
	void **const page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < 300000; i++) {
		void **const node = used(calloc(2, sizeof *node));

		node[0] = owners[0];
		owners[0] = node;
	}
	*page = used(malloc(800));

	const pid_t child = fork();

	if (!child) {
		if ((uintptr_t)realloc(*page, 777) != *(volatile uintptr_t *)page)
			abort();
		lose();
		return;
	}
	await(child);
}

/* A process that is not dumpable may not read its own page map. */
static void become_undumpable(void)
{
	REQUIRE(geteuid() != 0 || setuid(65534) == 0);
	REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
}

static void without_page_map(void)
{
	void **const page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*page = keep();
	REQUIRE(mprotect(page, PAGE, PROT_READ) == 0);
	lose();
	become_undumpable();
}

static void *wait_for_ever(void *unused)
{
	while (pause() < 0)
		continue;
	return unused;
}

static void undumpable_threads(void)
{
	pthread_t id;

	REQUIRE(pthread_create(&id, NULL, wait_for_ever, NULL) == 0);
	become_undumpable();
}

static volatile uintptr_t inverted;
static volatile int is_spinning;

static void *keep_inverted(void *unused)
{
	inverted = ~(uintptr_t)keep();
	return unused;
}

/* As memmove() does for a moment, it holds the only pointer in the upper half of a vector register. */
static void *spin(void *unused)
{
#ifdef __x86_64__
	__asm__ volatile("not %0; vmovq %0, %%xmm1; vinsertf128 $1, %%xmm1, %%ymm2, %%ymm2\n"
			 "pxor %%xmm1, %%xmm1; xor %0, %0; movl $1, (%1); 1: pause; jmp 1b"
			 :
			 : "a"(inverted), "d"(&is_spinning));
#else
	__asm__ volatile("mvn %0, %0; mov v30.d[1], %0; mov %0, 1; str %w0, [%1]; 1: yield; b 1b"
			 :
			 : "r"(inverted), "r"(&is_spinning));
#endif
	return unused;
}

/* With TERMINATE, the thread that has the pointer makes the search. */
static void in_vector(void)
{
	pthread_t id;

	REQUIRE(pthread_create(&id, NULL, keep_inverted, NULL) == 0 && pthread_join(id, NULL) == 0);
	REQUIRE(pthread_create(&id, NULL, spin, NULL) == 0);
	while (!is_spinning)
		usleep(1000);
	/* NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): it is to end the process */
	if (setting("TERMINATE", 0) && pthread_kill(id, SIGTERM) == 0)
		pause();
}

static char *volatile deepest;

static void note_depth_or_leave(int signo)
{
	if (signo == SIGUSR2)
		_exit(0);
	deepest = __builtin_frame_address(0);
}

/* A handler ends the process with 1 KiB left on its stack. */
static void on_small_stack(void)
{
	char *const guard = mmap(NULL, (size_t)2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct sigaction action = {.sa_handler = note_depth_or_leave, .sa_flags = SA_ONSTACK};
	stack_t stack = {.ss_sp = guard + PAGE, .ss_size = PAGE};

	owners[0] = keep();
	REQUIRE(mprotect(guard, PAGE, PROT_NONE) == 0 && sigaltstack(&stack, NULL) == 0);
	REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR2, &action, NULL) == 0 &&
		raise(SIGUSR1) == 0);
	stack.ss_size = (size_t)(guard + (size_t)2 * PAGE - deepest) + 1024;
	while (sigaltstack(&stack, NULL) != 0)
		stack.ss_size += 256;
	raise(SIGUSR2);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"slack", in_slack},
		{"reused", in_reused_memory},
		{"unwritten-page", in_unwritten_page},
		{"no-page-map", without_page_map},
		{"undumpable-threads", undumpable_threads},
		{"vector", in_vector},
		{"small-stack", on_small_stack},
		{NULL, NULL},
	};

	return run_scenario(scenarios, argv[argc > 0]);
}
/* NOLINTEND(clang-analyzer-unix.Malloc, clang-analyzer-unix.MallocSizeof) */
