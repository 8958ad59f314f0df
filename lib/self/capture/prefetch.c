#include "self/capture/prefetch.h"

#include "self/capture/fast_path.h"
#include "self/space/space.h"

enum { SCANNED_BYTES = 768, USUAL_FRAMES = 32 };

static inline void prefetch_bytes(uint64_t start, size_t size)
{
#pragma GCC unroll 4
	for (size_t at = 0; at < size; at += 64)
		__builtin_prefetch((const void *)(start + at));
}

/* Each step waits for a line of the rule cache. Any word on the stack that points into code may be a step's key. */
static inline void prefetch_rules(uint64_t sp, uint64_t top, struct section text)
{
	const uint64_t end = top - sp > SCANNED_BYTES ? sp + SCANNED_BYTES : top;

	for (; sp + 8 <= end; sp += 8) {
		const uint64_t pc = load_word(sp) & host_pc_mask();

		__builtin_prefetch(
			(const void *)&return_rules
				.words[rule_cache_place(return_rules, choose(pc - text.address < text.size, pc, 0))]);
	}
}

void fuw_prefetch_for_sample(uint64_t context, struct span stack)
{
	const struct fast_frame frame = frame_of_context(context);
	const struct thread *const thread = thread_self().thread;
	struct trace_cache *const cache = PEEK(thread->cache);
	/* Pairs with the release in find_module(). */
	const struct module *const module = atomic_load_explicit(&thread->module, memory_order_acquire);

	/* Valgrind would report that we look at words which nobody has set. */
	if (host_is_valgrind())
		return;
	prefetch_bytes((uintptr_t)module, sizeof *module);
	__builtin_prefetch(cache);
	__builtin_prefetch((const void *)&interrupted_rules.words[rule_cache_place(interrupted_rules, frame.pc)]);
	__builtin_prefetch((const void *)&fuw_code_overlays_modules);
	__builtin_prefetch((const void *)&fuw_module_list);
	prefetch_bytes((uintptr_t)cache + offsetof(struct trace_cache, last[BLOCK_WORDS + LEVELS - USUAL_FRAMES]),
		       USUAL_FRAMES * sizeof(cache_word));
	prefetch_bytes((uintptr_t)cache + offsetof(struct trace_cache, level_hints), sizeof cache->level_hints);
	if (!module)
		return;
	if (module->table.data)
		fuw_table_prefetch(&module->table, frame.pc - module->image.bias);
	if (span_holds(stack, frame.sp))
		prefetch_rules(frame.sp, stack.high, module->text);
}
