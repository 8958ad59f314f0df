/*
 * Between two samples the program pushes us out of the processor's caches, and a walk is then a chain of misses. This
 * starts those that can be foreseen, side by side. Signal-safe.
 */
#ifndef FUW_SELF_CAPTURE_PREFETCH_H
#define FUW_SELF_CAPTURE_PREFETCH_H

#include "self/capture/fast_path.h"
#include "self/space/space.h"

/* As far as a walk reads a ucontext, on either machine. */
enum { CONTEXT_BYTES = 448 };

static inline void prefetch_bytes(uint64_t start, size_t size)
{
#pragma GCC unroll 4
	for (size_t at = 0; at < size; at += 64)
		__builtin_prefetch((const void *)(start + at));
}

/* For a walk from a ucontext that can be read. */
ALWAYS_INLINE void prefetch_for_sample(uint64_t context)
{
	extern HIDDEN const char __start_fuw_walk_text[], __stop_fuw_walk_text[];
	enum { STACK_BYTES = 1024, USUAL_FRAMES = 32 };
	const uint64_t pc = frame_of_context(context).pc, sp = frame_of_context(context).sp;
	const struct self self = thread_self();
	struct trace_cache *const cache = trace_cache_of(self);
	const struct module *const module = atomic_load_explicit(&self.thread->module, memory_order_acquire);

	prefetch_bytes((uintptr_t)module, sizeof *module);
	__builtin_prefetch((const void *)&interrupted_rules.words[rule_cache_place(interrupted_rules, pc)]);
	__builtin_prefetch((const void *)&fuw_code_overlays_modules);
	__builtin_prefetch((const void *)&fuw_module_list);
#ifndef NOTEXT
	prefetch_bytes((uintptr_t)__start_fuw_walk_text,
		       (uintptr_t)__stop_fuw_walk_text - (uintptr_t)__start_fuw_walk_text);
#endif
	prefetch_bytes((uintptr_t)last_stack_at(cache, LEVELS - USUAL_FRAMES), USUAL_FRAMES * sizeof(cache_word));
	prefetch_bytes(sp, STACK_BYTES);
	if (module && module->table.data)
		fuw_table_prefetch(&module->table, pc - module->image.bias);
}

#endif
