/* What we keep for each thread: the proven part of its stack, and a few hints. Signal-safe. */
#ifndef FUW_SELF_SPACE_THREAD_H
#define FUW_SELF_SPACE_THREAD_H

#include "core/arch/host.h"
#include "core/base/compiler.h"
#include "self/space/probe.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

struct span {
	uint64_t low, high;
};

static inline bool span_holds(struct span span, uint64_t address)
{
	return address >= span.low && address < span.high;
}

/* A signal handler can come between any two accesses, so each field makes sense alone. */
struct thread {
#ifdef FUW_NO_STATIC_TLS
	_Alignas(64) _Atomic uint64_t stack; /* whose it is, and how many pages are proven */
#else
	_Atomic uint64_t low, high; /* high is set last, and once */
#endif
	_Atomic uint64_t floor; /* the stack does not reach below this */
	struct trace_cache *_Atomic cache;
	const struct range *_Atomic fiber;   /* the registered stack of its last capture */
	const struct module *_Atomic module; /* the permanent one in which it was interrupted last */
	_Atomic uint32_t caches_lost;
	_Atomic uint32_t context_offset; /* from sp to the ucontext, if its last capture was a sample */
};
_Static_assert(sizeof(struct thread) <= 64, "glibc has little static TLS to spare");

/* Where the initial thread's stack ends, once any thread has asked. */
extern HIDDEN _Atomic uint64_t fuw_initial_stack_top;

/* glibc and musl put a new thread's control block at the top of its stack. */
static inline uint64_t thread_stack_top(bool is_initial)
{
	return is_initial ? atomic_load_explicit(&fuw_initial_stack_top, memory_order_relaxed) : host_thread_pointer();
}

#ifdef FUW_NO_STATIC_TLS
/* Threads whose ids differ by a multiple of this share a slot, and each then proves its stack again. */
enum { THREAD_SLOTS = 4096, THREAD_ID_BITS = 22, THREAD_PAGE_BITS = 20 };
extern HIDDEN struct thread fuw_threads[THREAD_SLOTS];

struct self {
	struct thread *thread;
	uint64_t name; /* the thread's id and part of its thread pointer: either alone is soon used again */
};

static inline struct self thread_self(void)
{
	clockid_t clock = 0;

	/* The one call that gives the id with neither TLS nor a system call: it is only arithmetic. */
	pthread_getcpuclockid(pthread_self(), &clock);

	const uint64_t id = ~(uint32_t)clock >> 3 & ((1u << THREAD_ID_BITS) - 1);

	return (struct self){&fuw_threads[id % THREAD_SLOTS],
			     (host_thread_pointer() / PROBE_PAGE << THREAD_ID_BITS | id) << (THREAD_PAGE_BITS + 1)};
}

static inline struct span thread_stack(struct self self)
{
	/* Pairs with the release in thread_set_stack(). */
	const uint64_t stack = atomic_load_explicit(&self.thread->stack, memory_order_acquire) ^ self.name;
	const uint64_t top = thread_stack_top(stack & 1);

	return stack >> (THREAD_PAGE_BITS + 1) ? (struct span){0}
					       : (struct span){page_of(top - 1) - (stack >> 1) * PROBE_PAGE, top};
}

static inline void thread_set_stack(struct self self, struct span stack)
{
	const uint64_t pages = (page_of(stack.high - 1) - stack.low) / PROBE_PAGE;

	atomic_store_explicit(&self.thread->stack, self.name | pages << 1 | (stack.high != host_thread_pointer()),
			      memory_order_release);
}
#else
extern HIDDEN _Thread_local struct thread fuw_thread __attribute__((tls_model("initial-exec")));

struct self {
	struct thread *thread;
};

static inline struct self thread_self(void)
{
	/* Or UBSan tests it for NULL by the flags of an addition that the linker takes away. */
	return (struct self){(struct thread *)opaque((uintptr_t)&fuw_thread)};
}

/* Empty until the thread's first capture. */
static inline struct span thread_stack(struct self self)
{
	const uint64_t high = atomic_load_explicit(&self.thread->high, memory_order_relaxed);

	atomic_signal_fence(memory_order_acquire);
	return (struct span){atomic_load_explicit(&self.thread->low, memory_order_relaxed), high};
}

static inline void thread_set_stack(struct self self, struct span stack)
{
	atomic_store_explicit(&self.thread->low, stack.low, memory_order_relaxed);
	atomic_signal_fence(memory_order_release);
	atomic_store_explicit(&self.thread->high, stack.high, memory_order_relaxed);
}
#endif

/* The thread's stack, extended down to sp if every page on the way can be read. */
struct span fuw_thread_prove_stack(struct self self, struct prober *prober, uint64_t sp);

/* For the constructor. After a fork, the thread whose id is the process's need not be the initial one. */
void fuw_thread_note_initial(void);

#endif
