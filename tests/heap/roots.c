/* Pointers in unusual places, and stale ones that must not count. Kept blocks have 777 bytes, lost ones 1000. */
#include "tests/heap/subject.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc, clang-analyzer-core.StackAddressEscape): leaks are the subject */
enum { PAGE = 65536, STACK = 1 << 20, GUARD_INSTALL = 102, THREADS = 4 };

static pthread_barrier_t barrier;

SITE void *keep(void)
{
	return used(malloc(777));
}

/* The pointer stays deep in the dead part of the stack. */
SITE void lose(void)
{
	void *volatile local[2048];

	local[0] = used(malloc(1000));
	(void)local[0];
}

static void **map(size_t size, int flags, int fd)
{
	void **const start = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	REQUIRE(start != MAP_FAILED);
	return start;
}

static int sized(int fd)
{
	REQUIRE(fd >= 0 && ftruncate(fd, PAGE) == 0);
	return fd;
}

SITE void keep_by_writing(int fd)
{
	void *volatile block = keep();

	REQUIRE(pwrite(fd, (const void *)&block, sizeof block, 64) == sizeof block);
	block = NULL;
}

static void keep_protected(int protection)
{
	void **const start = map(PAGE, MAP_PRIVATE, -1);

	start[9] = keep();
	REQUIRE(mprotect(start, PAGE, protection) == 0);
}

SITE void keep_in_epoll(void)
{
	volatile struct epoll_event event = {.events = EPOLLIN, .data.ptr = keep()};

	REQUIRE(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, epoll_create1(0), (struct epoll_event *)&event) == 0);
	event.data.ptr = NULL;
}

/* 10 blocks. */
static void places(void)
{
	const int memory = sized(memfd_create("pointers", 0));

	map(PAGE, MAP_SHARED, -1)[1] = keep();
	map(PAGE, MAP_SHARED, sized(memfd_create("pointers", 0)))[2] = keep();
	map(PAGE, MAP_SHARED, sized(open("pointers", O_RDWR | O_CREAT | O_TRUNC, 0600)))[3] = keep();
	map(PAGE, MAP_PRIVATE, sized(open("pointers", O_RDWR)))[4] = keep();
	map(PAGE, MAP_SHARED, memory);
	keep_by_writing(memory);
	keep_in_epoll();
	keep_protected(PROT_READ);
	keep_protected(PROT_WRITE);
	keep_protected(PROT_NONE);
	*(void **)sbrk(64) = keep();
	lose();
}

/* glibc's main arena then maps its memory. */
SITE void lose_behind_blocked_break(void)
{
	char *const end = (char *)(((uintptr_t)sbrk(0) + PAGE) & -(uintptr_t)PAGE);
	void **owners[40];

	REQUIRE(mmap(end, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == end);
	for (size_t i = 0; i < 40; i++)
		owners[i] = used(malloc(60000));
	owners[30][5000] = used(malloc(1000));
	for (size_t i = 0; i < 40; i++)
		free(used(owners[i]));
}

static void *lose_and_end(void *has_light_guard)
{
	pthread_attr_t attributes;
	void *low;
	size_t size;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &low, &size);
	pthread_attr_destroy(&attributes);
	/* As glibc 2.42 does. Where the kernel refuses, the stack has no guard, which looks the same. */
	if (has_light_guard)
		madvise(low, (size_t)getpagesize(), GUARD_INSTALL);
	lose();
	pthread_barrier_wait(&barrier);
	return NULL;
}

static pthread_t start(void *(*run)(void *), void *arg, void *stack)
{
	pthread_attr_t attributes;
	pthread_t id;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK);
	pthread_attr_setguardsize(&attributes, 0);
	if (stack)
		pthread_attr_setstack(&attributes, stack, STACK);
	REQUIRE(pthread_create(&id, &attributes, run, arg) == 0);
	return id;
}

static void *lose_and_wait(void *unused)
{
	lose();
	pthread_barrier_wait(&barrier);
	pause();
	return unused;
}

/* With no guard pages, the stacks and their neighbours are one mapping. 5 blocks are lost and 2 kept. */
static void merged_stacks(void)
{
	pthread_t ids[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS + 2);
	start(lose_and_wait, NULL, NULL);
	map(STACK, MAP_PRIVATE | MAP_STACK, -1)[STACK / 8 - 32] = keep();
	for (size_t i = 0; i < THREADS; i++)
		ids[i] = start(lose_and_end, &barrier, NULL);
	map(STACK, MAP_PRIVATE | MAP_STACK, -1)[STACK / 8 - 32] = keep();
	pthread_barrier_wait(&barrier);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
}

static void *allocate_once(void *unused)
{
	free(used(malloc(1)));
	return unused;
}

static void reused_stack(void)
{
	void **const stack = map(STACK, MAP_PRIVATE, -1);

	pthread_join(start(allocate_once, NULL, stack), NULL);
	stack[100] = keep();
}

static void leave(void)
{
	exit(0);
}

static void wait_for_ever(void)
{
	pthread_barrier_wait(&barrier);
	for (;;)
		pause();
}

SITE void keep_and_switch(ucontext_t *fiber)
{
	void *volatile kept = keep();
	static ucontext_t back;

	swapcontext(&back, fiber);
	used(kept);
}

/* The frame that keeps the block lies below the stack pointer. */
static void *run_fiber_in_frame(void *function)
{
	static ucontext_t fiber;
	char stack[PAGE];

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
	makecontext(&fiber, (void (*)(void))function, 0);
	keep_and_switch(&fiber);
	return NULL;
}

static void fiber_in_main(void)
{
	run_fiber_in_frame((void *)leave);
}

static void fiber_in_thread(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	start(run_fiber_in_frame, (void *)wait_for_ever, NULL);
	pthread_barrier_wait(&barrier);
}

static void leave_at_once(int signo)
{
	(void)signo;
	_exit(0);
}

SITE void keep_and_raise(void)
{
	void *volatile kept = keep();

	raise(SIGUSR1);
	used(kept);
}

static void signal_stack_in_frame(void)
{
	char stack[PAGE];

	sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave_at_once, .sa_flags = SA_ONSTACK}, NULL);
	keep_and_raise();
}

static void **volatile inherited;

static void inherit(void)
{
	for (uint64_t i = setting("BLOCKS", 300000); i > 0; i--) {
		void **const node = used(calloc(2, sizeof *node));

		node[0] = inherited;
		inherited = node;
	}
}

/* The child keeps 2 blocks through its parent's, and loses 1. With GRANDCHILD, another process shares its pages. */
static void large_parent(void)
{
	static void **volatile large;
	int ends[2];

	inherit();
	large = used(calloc(1, STACK));
	REQUIRE(pipe(ends) == 0);

	const pid_t child = fork();

	if (!child) {
		void **node = inherited;

		for (int i = 0; i < 5000; i++)
			node = node[0];
		node[1] = keep();
		large[STACK / 16] = keep();
		lose();
		if (setting("GRANDCHILD", 0) && !fork()) {
			close(ends[1]);
			_exit(read(ends[0], ends, 1) != 0);
		}
		_exit(0);
	}
	await(child);
	close(ends[1]);
}

enum { NODES = 3000, LINKS = 3 };

/* Addresses are inverted here. */
static struct node {
	uintptr_t address;
	size_t size, targets[LINKS];
	int is_interior[LINKS], reach; /* 2: through pointers to starts alone; 1: otherwise */
} nodes[NODES];

static void *volatile graph_roots[NODES / 10];

static void *pointer_to(size_t target, int is_interior)
{
	return (char *)~nodes[target].address + (is_interior ? 17 + random_below(nodes[target].size - 17) : 0);
}

SITE void build_graph(void)
{
	for (struct node *node = nodes; node < nodes + NODES; node++) {
		node->size = 8 + random_below(UINT64_C(1) << random_below(random_below(20) ? 11 : 19));
		node->address = ~(uintptr_t)used(calloc(1, node->size));
		free(used(calloc(1, random_below(300))));
	}
	for (struct node *node = nodes; node < nodes + NODES; node++) {
		for (size_t link = 0, words = node->size / 8; link < LINKS; link++) {
			const size_t target = node->targets[link] =
				link < words && !random_below(3) ? random_below(NODES) : NODES;

			if (target == NODES)
				continue;
			node->is_interior[link] = nodes[target].size > 17 && !random_below(4);
			((void **)~node->address)[link ? words - link : 0] =
				pointer_to(target, node->is_interior[link]);
		}
	}
	for (size_t i = 0; i < sizeof graph_roots / sizeof *graph_roots; i++) {
		const size_t target = random_below(NODES);

		graph_roots[i] = pointer_to(target, 0);
		nodes[target].reach = 2;
	}
}

/* Prints the blocks and bytes that are leaked, possibly leaked and reachable. */
static void graph(void)
{
	size_t blocks[3] = {0}, bytes[3] = {0};

	build_graph();
	for (int has_changed = 1; has_changed--;) {
		for (const struct node *node = nodes; node < nodes + NODES; node++) {
			for (size_t link = 0; link < LINKS; link++) {
				const int reach = node->reach && node->is_interior[link] ? 1 : node->reach;

				if (node->targets[link] < NODES && nodes[node->targets[link]].reach < reach) {
					nodes[node->targets[link]].reach = reach;
					has_changed = 1;
				}
			}
		}
	}
	for (const struct node *node = nodes; node < nodes + NODES; node++) {
		blocks[node->reach]++;
		bytes[node->reach] += node->size;
	}
	for (size_t reach = 0; reach < 3; reach++)
		printf("%zu %zu\n", blocks[reach], bytes[reach]);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"places", places},
		{"mapped-arena", lose_behind_blocked_break},
		{"merged-stacks", merged_stacks},
		{"reused-stack", reused_stack},
		{"fiber-in-main", fiber_in_main},
		{"fiber-in-thread", fiber_in_thread},
		{"signal-stack", signal_stack_in_frame},
		{"large-parent", large_parent},
		{"graph", graph},
		{NULL, NULL},
	};

	return run_scenario(scenarios, argv[argc > 0]);
}
/* NOLINTEND(clang-analyzer-unix.Malloc, clang-analyzer-core.StackAddressEscape) */
