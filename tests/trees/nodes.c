/* Functions with every shape of frame, in sizes that depend on SEED. Each calls others, drawn at run time. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/trees/tree.h"

#ifndef SEED
#define SEED 1
#endif
/* A constant below limit, different for each seed and each function. */
#define PICK(limit) (((SEED * 7919U + __COUNTER__ + 1) * 2654435761U >> 12) % (limit))

typedef int node(int depth);
static node *draw_node(int depth);
static volatile int sink;

/* Most nodes have one child, so that trees are deep and neighbouring leaves share much of their stack. */
static inline __attribute__((always_inline)) int visit(int depth)
{
	int sum = draw_node(depth)(depth - 1);

	if (!draw(8))
		check_stack();
	if (!draw(5))
		sum += draw_node(depth)(depth - 1);
	return sum & 0xff;
}

static FRAME int leaf(int depth)
{
	check_stack();
	return depth & 1;
}

#define WITH_ARRAY(name, alignment, size, allocated)                  \
	static FRAME int name(int depth)                              \
	{                                                             \
		char array[size] __attribute__((aligned(alignment))); \
                                                                      \
		KEEP(array);                                          \
		KEEP(allocated);                                      \
		depth = visit(depth);                                 \
		KEEP(array);                                          \
		return depth;                                         \
	}
#define ALLOCATED __builtin_alloca(1 + draw(6) * 48)
#define PLAIN(name) WITH_ARRAY(name, 8, 1 + PICK(300), 0)
#define HUGE_FRAME(name) WITH_ARRAY(name, 8, 30000 + PICK(600000), 0)
#define ALLOCA(name) WITH_ARRAY(name, 8, 1 + PICK(100), ALLOCATED)
#define REALIGNED(name) WITH_ARRAY(name, 32 << PICK(4), 1 + PICK(300), 0)
#define REALIGNED_ALLOCA(name) WITH_ARRAY(name, 32 << PICK(4), 1 + PICK(300), ALLOCATED)

/* Keeps values in every callee-saved register, the frame pointer's too, and saves them only after an early exit. */
#define MANY_REGISTERS(name)                                                    \
	static FRAME int name(int depth)                                        \
	{                                                                       \
		if (depth == (int)PICK(8))                                      \
			return 0;                                               \
                                                                                \
		int a = sink, b = sink, c = sink, d = sink, e = sink, f = sink; \
		int sum = visit(depth);                                         \
                                                                                \
		sink = a, sink = b, sink = c, sink = d, sink = e, sink = f;     \
		return sum;                                                     \
	}

#define RECURSIVE(name)                                                   \
	static FRAME int name(int depth)                                  \
	{                                                                 \
		int sum = draw(2 + PICK(6)) ? name(depth) : visit(depth); \
                                                                          \
		KEEP(&sum);                                               \
		return sum;                                               \
	}

#define TAIL_CALL(name)                                            \
	static FRAME int name(int depth)                           \
	{                                                          \
		return draw_node(depth)(depth - 1 - (int)PICK(2)); \
	}

static FRAME int take_many(int depth, ...)
{
	return visit(depth) + 1;
}

/* Its stack pointer moves for one call only. */
#define PUSHED_ARGUMENTS(name)                                                           \
	static FRAME int name(int depth)                                                 \
	{                                                                                \
		if (draw(2))                                                             \
			return visit(depth);                                             \
		return take_many(depth, 1, 2, 3, 4, 5, 6, 7, 8, 9, PICK(100), sink) + 1; \
	}

static FRAME __attribute__((cold)) void rarely(void)
{
	sink = 0;
}

/* The compiler moves the second branch into a function of its own, which starts in the middle of a frame. */
#define COLD_PART(name)                          \
	static FRAME int name(int depth)         \
	{                                        \
		if (draw(2 + PICK(2)) == 0)      \
			return visit(depth) + 1; \
		rarely();                        \
		return visit(depth) + 2;         \
	}

#ifdef __cplusplus
static bool may_throw;

/* Allows or forbids throwing below it, and checks the stack while an exception runs its destructor. */
struct Scope {
	bool outer = may_throw;

	explicit Scope(bool allow)
	{
		may_throw = allow;
	}
	~Scope()
	{
		may_throw = outer;
		check_stack();
	}
};
#define FORBID_THROWS Scope scope(false)

#define CATCHING(name)                                \
	static FRAME int name(int depth)              \
	{                                             \
		try {                                 \
			Scope scope(true);            \
                                                      \
			return visit(depth);          \
		} catch (int) {                       \
			return leaf(depth) + PICK(9); \
		}                                     \
	}

#define THROWING(name)                    \
	static FRAME int name(int depth)  \
	{                                 \
		Scope scope(may_throw);   \
		int sum = visit(depth);   \
                                          \
		if (may_throw && draw(2)) \
			throw sum;        \
		return sum;               \
	}
#else
#define FORBID_THROWS (void)0
#define CATCHING PLAIN
#define THROWING MANY_REGISTERS
#endif

static int depth_in_callback;

static int compare(const void *a, const void *b)
{
	(void)a, (void)b;
	return visit(depth_in_callback);
}

static FRAME int through_libc(int depth)
{
	FORBID_THROWS;
	int pair[2] = {0, 0};

	depth_in_callback = depth;
	qsort(pair, COUNT(pair), sizeof *pair, compare);
	return 0;
}

static void on_signal(int signo, siginfo_t *info, void *ucontext)
{
	(void)signo, (void)info;
	check_context(ucontext);
	sink = visit(depth_in_callback);
}

static FRAME int through_signal(int depth)
{
	FORBID_THROWS;

	depth_in_callback = depth;
	return raise(SIGUSR1) + 1;
}

/* clang-format off */
#define THRICE(apply, shape) apply(shape, shape##_a) apply(shape, shape##_b) apply(shape, shape##_c)
#define EACH_NODE(apply) \
	THRICE(apply, PLAIN) THRICE(apply, ALLOCA) THRICE(apply, REALIGNED) THRICE(apply, REALIGNED_ALLOCA) \
	THRICE(apply, MANY_REGISTERS) THRICE(apply, RECURSIVE) THRICE(apply, TAIL_CALL) apply(HUGE_FRAME, huge) \
	apply(PUSHED_ARGUMENTS, pushing) apply(COLD_PART, split) apply(CATCHING, catching) apply(THROWING, throwing)
#define DEFINE(shape, name) shape(name)
#define LIST(shape, name) name,
EACH_NODE(DEFINE)
static node *const nodes[] = {EACH_NODE(LIST) catching, throwing, through_libc, through_signal};
/* clang-format on */

static FRAME node *draw_node(int depth)
{
	return depth > 0 ? nodes[draw(COUNT(nodes))] : leaf;
}

void walk_tree(int depth)
{
	struct sigaction action;

	memset(&action, 0, sizeof action);
	action.sa_sigaction = on_signal;
	action.sa_flags = SA_SIGINFO | SA_NODEFER;
	sigaction(SIGUSR1, &action, NULL);
	sink = visit(depth);
}
