// Instrumented code that is left and entered in every way, and asks for its stack all the while.
#include "tests/shadow/probe.h"

#include <alloca.h>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#define FRAME __attribute__((noinline)) static
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static __thread uint64_t seed = 1;
static __thread int budget;
static __thread sigjmp_buf *landing;
static __thread bool may_throw;

static inline unsigned pick(unsigned count)
{
	seed = seed * 6364136223846793005 + 1442695040888963407;
	return (unsigned)(seed >> 33) % count;
}

static void wander(int depth);

__attribute__((always_inline)) static inline void inlined(int depth)
{
	probe();
	wander(depth);
}

FRAME void with_alloca(int depth)
{
	sigjmp_buf here, *const outer = landing;

	if (!sigsetjmp(here, 1)) {
		landing = may_throw ? outer : &here;
		if (depth > 0 && pick(2))
			with_alloca(depth - 1);
		else
			wander(depth);
	}
	landing = outer;
	if (pick(2))
		KEEP(alloca(16 * pick(40)));
	probe();
	inlined(depth - 1);
}

FRAME void realigned(int depth)
{
	alignas(128) char room[300];

	KEEP(room);
	if (!pick(4))
		KEEP(alloca(16 * pick(8)));
	wander(depth);
	probe_id(fuw_shadow_id(depot, nullptr));
}

FRAME void many_arguments(int depth, long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
	KEEP(a + b + c + d + e + f + g + h + i);
	wander(depth);
}

FRAME void catching(int depth)
{
	try {
		wander(depth);
	} catch (int) {
		probe();
	}
}

static __thread int handler_depth;

static void wander_in_handler(int)
{
	wander(handler_depth);
}

__attribute__((noinline)) static void wander(int depth)
{
	for (unsigned steps = 1 + pick(3); steps-- && depth > 0 && budget-- > 0;) {
		const long number = budget;

		switch (pick(12)) {
		case 0:
			probe();
			break;
		case 1:
			probe_id(fuw_shadow_id(depot, nullptr));
			break;
		case 2:
			inlined(depth - 1);
			break;
		case 3:
			with_alloca(depth - 1);
			break;
		case 4:
			realigned(depth - 1);
			break;
		case 5:
			many_arguments(depth - 1, number, number, number, number, number, number, number, number,
				       number);
			break;
		case 6:
			call_plainly(pick(2) ? wander : realigned, depth - 1, (int)pick(2), 16 * pick(8));
			break;
		case 7:
			catching(depth - 1);
			break;
		case 8:
			if (may_throw)
				throw 1;
			if (landing)
				siglongjmp(*landing, 1);
			break;
		case 9:
			handler_depth = depth - 1;
			if (!may_throw)
				raise(pick(2) ? SIGUSR1 : SIGUSR2);
			break;
		default:
			wander(depth - 1);
		}
	}
}

static void handle(int signo, void (*handler)(int), int flags)
{
	struct sigaction action = {};

	action.sa_handler = handler;
	action.sa_flags = flags;
	sigaction(signo, &action, nullptr);
}

enum { STACK_BYTES = 1 << 20 };

static long rounds;

static void *roam(void *argument)
{
	// One signal stack lies within the thread's own stack, and the other wherever it is mapped.
	char inside[STACK_BYTES];
	const uintptr_t number = (uintptr_t)argument;
	const stack_t signal_stack = {number % 2 ? inside : malloc(STACK_BYTES), 0, STACK_BYTES},
		      none = {0, SS_DISABLE, 0};

	seed += number;
	sigaltstack(&signal_stack, nullptr);
	for (long round = 0; round < rounds; round++) {
		budget = 60;
		may_throw = round % 4 == 0;
		catching(14);
	}
	sigaltstack(&none, nullptr);
	if (signal_stack.ss_sp != inside)
		free(signal_stack.ss_sp);
	return nullptr;
}

static void random_paths()
{
	pthread_t threads[2];

	handle(SIGUSR1, wander_in_handler, SA_NODEFER);
	handle(SIGUSR2, wander_in_handler, SA_NODEFER | SA_ONSTACK);
	for (uintptr_t i = 0; i < 2; i++)
		pthread_create(&threads[i], nullptr, roam, (void *)i);
	roam((void *)2);
	for (pthread_t thread : threads)
		pthread_join(thread, nullptr);
}

FRAME void descend(int depth, void (*at_bottom)())
{
	if (depth)
		descend(depth - 1, at_bottom);
	else
		at_bottom();
	if (depth % 100000 == 99999)
		probe();
	KEEP(depth);
}

FRAME void ask()
{
	KEEP(fuw_shadow_id(depot, nullptr));
}

static void ask_often()
{
	uint64_t before = 0;

	for (volatile int i = 0; i < 200; i++) {
		if (i == 100)
			before = walks();
		descend(i % 20, ask);
	}
	if (!walks() || walks() != before)
		abort();
}

static sigjmp_buf again;
static volatile int ticks;

static void tick(int)
{
	probe();
	if (++ticks % 3 == 0)
		siglongjmp(again, 1);
}

// Most ticks land inside a hook or a query, and some never return to it.
static __attribute__((noinline)) void take_ticks()
{
	const itimerval soon = {{0, 0}, {0, 40}};

	handle(SIGALRM, tick, 0);
	sigsetjmp(again, 1);
	while (ticks < 3000) {
		const int before = ticks;

		probe();
		setitimer(ITIMER_REAL, &soon, nullptr);
		while (ticks == before)
			descend((int)pick(6), ask);
	}
}

// A hook that was jumped out of blocks the records until one runs at its depth or above, as the exit from take_ticks
// does.
static void timer()
{
	take_ticks();
	ask_often();
}

static ucontext_t contexts[3];

static void yield()
{
	static int current;
	const int from = current;

	probe();
	current = (int)pick(3);
	if (current != from)
		swapcontext(&contexts[from], &contexts[current]);
	probe();
}

static void fiber()
{
	for (;;)
		descend((int)pick(8), yield);
}

static void fibers()
{
	for (int i = 1; i < 3; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = {
			mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0,
			STACK_BYTES};
		makecontext(&contexts[i], fiber, 0);
	}
	for (int round = 0; round < 1000; round++)
		descend((int)pick(8), yield);
}

static void *go_deep(void *)
{
	descend(270000, probe);
	ask_often();
	return nullptr;
}

static void overflow()
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 20);
	pthread_create(&thread, &attributes, go_deep, nullptr);
	pthread_join(thread, nullptr);
}

static void change_depots()
{
	for (int i = 0; i < 3; i++) {
		fuw_depot_destroy(depot);
		depot = fuw_depot_create(256);
		if (fuw_shadow_id(depot, nullptr))
			abort();
		fuw_depot_destroy(depot);
		depot = fuw_depot_create(1 << 20);
		probe();
	}
}

int main(int, char **argv)
{
	rounds = argv[2] ? strtol(argv[2], nullptr, 10) : 0;
	if (!strcmp(argv[1], "random"))
		random_paths();
	else if (!strcmp(argv[1], "timer"))
		timer();
	else if (!strcmp(argv[1], "fibers"))
		fibers();
	else if (!strcmp(argv[1], "overflow"))
		overflow();
	else if (!strcmp(argv[1], "depots"))
		descend(20, change_depots);
	else
		descend(5000, ask_often);
}
