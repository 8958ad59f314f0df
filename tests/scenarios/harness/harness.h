/*
 * What every case shares: verdicts, a record of the calls that really ran, and checks of traces against it.
 * A case defines test(), and passes by returning from it. runner.sh describes the `//` lines of a case.
 */
#ifndef SCENARIOS_HARNESS_H
#define SCENARIOS_HARNESS_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/scenarios/harness/adapter.h"
#include "tests/scenarios/harness/machine.h"

/* A function that keeps a frame of its own. */
#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline))
#endif
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PAGE ((size_t)getpagesize())
#define UNMAPPED ((void *)0x2340)
#define NON_CANONICAL ((void *)0x4141414141414140)
enum { MAX_FRAMES = 256, KIB = 1024 };

/* A cache may record a path only once it has come back, so the third round is the first that must be warm. */
enum { ROUNDS = 3 };

/* Debian's musl has no unwind data, so a walk ends at its first frame there. */
#ifdef __GLIBC__
enum { LIBC_HAS_RULES = 1 };
#else
enum { LIBC_HAS_RULES = 0 };
#endif

struct rubbish {
	void *value;
	const char *name;
};

void test(void);

/* ---- Verdicts: each ends the process ---- */

_Noreturn void pass(void);
_Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...);
#define EXPECT(holds) ((holds) ? (void)0 : fail("wrong: %s:%d: %s", __FILE__, __LINE__, #holds))
#define EXPECT_AT_MOST(value, limit) expect_at_most(value, limit, #value)
void expect_at_most(long value, long limit, const char *what);
/* For what the case itself must arrange. */
#define NEED(holds) ((holds) ? (void)0 : fail("setup: %s:%d: %s (errno %d)", __FILE__, __LINE__, #holds, errno))

/* ---- The true call chain of this thread, outermost first ---- */

struct chain {
	size_t count;
	size_t optional; /* this many outer entries lie beyond damage, and a trace may omit them */
	bool bare;	 /* no start-up code lies beyond the first entry */
	uint32_t stops;	 /* STOP() bits of the right reasons; 0 stands for a complete walk */
	void *pc[MAX_FRAMES];
};
extern __thread volatile struct chain chain;

#define STOP(name) (1U << FUW_STOP_##name)
/* An entry that stands for any number of frames in the C library and the loader. */
#define SYSTEM_FRAMES ((void *)1)
/* An entry for one frame whose address the case cannot know. */
#define ANY_FRAME ((void *)2)
#define PUSH(address) (chain.pc[chain.count] = (void *)(address), chain.count++)
#define POP(entries) (chain.count -= (entries))
#define ENTER() PUSH(__builtin_return_address(0))
#define LEAVE() POP(1)

bool is_system_code(const void *pc);
bool is_in_libc(const void *pc);

/* ---- Taking and judging a trace ---- */

/* Above 0 while this thread is in a call under test. Any use of the heap then fails the case. */
extern __thread volatile int tracing;
#define WATCHED(statement) \
	do {               \
		tracing++; \
		statement; \
		tracing--; \
	} while (0)

struct trace {
	size_t count;
	char *before, *after; /* bracket the call that took it; NULL when it started from a context */
	void *pcs[MAX_FRAMES];
};

/* `call` fills trace.pcs and gives their number. */
#define TAKE_BY(trace, call)                                                                                   \
	WATCHED(char *before_ = HERE(); size_t count_ = call; char *after_ = HERE(); (trace).before = before_; \
		(trace).count = count_; (trace).after = after_)
#define TAKE(trace) TAKE_BY(trace, TRACE((trace).pcs, MAX_FRAMES))
#define TAKE_CONTEXT(trace, uc) \
	WATCHED((trace).before = NULL; (trace).count = TRACE_CONTEXT(uc, (trace).pcs, MAX_FRAMES))

/* NULL when the trace is the chain and then a few frames of start-up; otherwise what is wrong with it. */
const char *fault_in(const struct trace *trace);
void expect_trace(const struct trace *trace, const char *where);

/* These try each kind of capture, cold and warm, and check the reason for which it stopped. */
void check_here(const char *where);
void check_context(const void *uc, const char *where);
void check_below(int depth, const char *where);
void *checking_thread(void *where);

/* For use in a handler itself. The chain must reach the interrupted function. */
#define CHECK_SIGNAL(uc, where)           \
	do {                              \
		PUSH(CONTEXT_PC(uc));     \
		ENTER();                  \
		check_here(where);        \
		LEAVE();                  \
		check_context(uc, where); \
		POP(1);                   \
	} while (0)

/* A handler for TRAP() that does so. */
void checking_handler(int signo, siginfo_t *info, void *uc);

/* A shim_callee that checks. Unless shim_stops is 0, frames beyond the shim are optional and those stops are right. */
void checking_callee(void *shim_return);
extern __thread const char *shim_where;
extern __thread uint32_t shim_stops;

/* ---- The process ---- */

typedef void signal_handler(int signo, siginfo_t *info, void *uc);
void on_signal(int signo, signal_handler *handler, int flags);
void mask_signal(int how, int signo);
void use_altstack(void *base, size_t size);

/* Sends the process SIGALRM at that interval; 0 stops it. */
void set_timer(long microseconds);

/* Writable memory, with inaccessible memory on either side. */
char *guarded(size_t size);

/* stack may be NULL. */
pthread_t start_thread(void *(*body)(void *), void *arg, void *stack, size_t size);
void join_thread(pthread_t thread);
void in_thread(void *(*body)(void *), void *arg);

/* Runs body in a forked child, which must pass. */
void in_child(void *(*body)(void *), void *arg);

/* Runs body as the first frame of another stack, with a chain of its own. */
void on_stack(void (*body)(void), char *top);

long mapped_kib(void);

/* Where it does not, load() calls fuw_refresh(). */
bool loader_finds_objects(void);

/* Opens a library, and gives the address of one of its symbols. */
void *load(const char *path, const char *symbol, void **library);

/* Copies a snippet to `at`, in a page from guarded(), and leaves that page executable. */
shim *emit(const struct snippet *snippet, char *at);

/* Registers the copy at `at` with its .eh_frame, which is destroyed at once. */
int register_with_rules(const struct snippet *snippet, const void *at, const char *name);

#endif
