#include "self/space/space.h"

#include "self/capture/counters.h"
#include "self/capture/rule_cache.h"
#include "self/space/auxv.h"

_Atomic bool fuw_code_overlays_modules;

static struct local_walk *local_of(struct walk *walk)
{
	return (struct local_walk *)walk;
}

static bool page_is_readable(struct local_walk *local, uint64_t page)
{
	for (uint32_t i = 0; i < local->probed_count && i < PROBED_PAGES; i++)
		if (local->probed[i] == page)
			return true;
	if (!fuw_page_is_readable(&local->prober, page))
		return false;
	local->probed[local->probed_count++ % PROBED_PAGES] = page;
	return true;
}

bool fuw_local_is_thread_stack(struct walk *walk, uint64_t address)
{
	return span_holds(local_of(walk)->thread_stack, address);
}

struct span fuw_find_registered_stack(struct thread *thread, uint64_t address)
{
	struct range_view view;

	if (!fuw_ranges_find(&fuw_stack_ranges, address, &view))
		return (struct span){0};
	atomic_store_explicit(&thread->fiber, view.range, memory_order_relaxed);
	return (struct span){view.start, view.end};
}

/* The stack that holds an address, if it is one that needs no probe. */
static bool find_trusted_stack(struct local_walk *local, uint64_t address, struct span *stack)
{
	const uint64_t sp = local->walk.registers.value[host_machine()->sp];

	if (!span_holds(local->thread_stack, address)) {
		if (on_registered_stack(local->self, address, stack))
			return true;
		if (!span_holds(local->thread_stack, sp))
			local->thread_stack = fuw_thread_prove_stack(local->self, &local->prober, sp);
	}
	*stack = local->thread_stack;
	return span_holds(*stack, address);
}

bool fuw_local_read_word(struct walk *walk, uint64_t address, uint64_t *word, enum read_purpose purpose)
{
	struct local_walk *const local = local_of(walk);
	const uint64_t last = address + sizeof *word - 1;
	struct span readable;

	if (last < address)
		return false;
	if (purpose == READ_CODE || !find_trusted_stack(local, address, &readable) || last >= readable.high) {
		readable = (struct span){page_of(address), page_of(last) + PROBE_PAGE};
		if (!page_is_readable(local, page_of(address)) || !page_is_readable(local, page_of(last)))
			return false;
	}
	if (purpose == READ_STACK)
		walk->window = (struct window){readable.low, readable.high - readable.low, 0};
	*word = load_word(address);
	return true;
}

static bool find_registered_code(uint64_t address, struct code *code)
{
	struct range_view view;

	if (!fuw_ranges_find(&fuw_code_ranges, address, &view))
		return false;

	const struct cfi cfi = ((const struct registered_code *)view.range)->cfi;

	if (!range_is_current(&view))
		return false;
	code->cfi = cfi;
	code->keeps_frame_pointer = !cfi.frames.size;
	code->version = &view.range->version;
	code->seen_version = view.version;
	return true;
}

static struct rule_cache cache_for(const struct walk *walk)
{
	return walk_is_interrupted(walk) ? interrupted_rules : return_rules;
}

static uint64_t key_in_unloadable(struct local_walk *local, const struct module *module, uint64_t pc)
{
	const struct unloadable *unloadable = unloadables_find(&local->unloadables, pc);

	if (unloadable)
		return pc + unloadable->delta;

	/* Until the constructor has run, libc itself looks like an unloadable module. */
	const uint32_t number =
		atomic_load_explicit(&fuw_module_list, memory_order_relaxed) ? fuw_build_number(module) : 0;

	if (!number)
		return 0;
	fuw_rule_cache_put(cache_for(&local->walk), pc << WORD_KEY_SHIFT | WORD_IN_UNLOADABLE | number);
	return pc + unloadables_add(&local->unloadables, unloadable_for(number, module->start, module->end))->delta;
}

static inline const struct module *find_module(struct local_walk *local, uint64_t address, struct module *scratch)
{
	struct thread *const thread = local->self.thread;
	/* Without TLS, another thread may have stored it. Pairs with the release below. */
	const struct module *module = atomic_load_explicit(&thread->module, memory_order_acquire);

	/* A refresh may have given a table to one that had none. */
	if (module && module->table.data && address - module->text.address < module->text.size)
		return module;
	module = fuw_module_at(address, &local->prober, scratch);
	if (module && module->is_permanent && walk_is_interrupted(&local->walk))
		atomic_store_explicit(&thread->module, module, memory_order_release);
	return module;
}

bool fuw_local_find_code(struct walk *walk, uint64_t address, struct code *code)
{
	struct local_walk *const local = local_of(walk);
	const uint64_t pc = walk->registers.pc;
	struct module scratch;

	local->key = 0;
	if (atomic_load_explicit(&fuw_code_overlays_modules, memory_order_relaxed) &&
	    find_registered_code(address, code))
		return true;

	const struct module *const module = find_module(local, address, &scratch);

	if (!module || !fuw_module_code(module, address, code))
		return find_registered_code(address, code);
	if (address == walk_lookup_address(walk) && address_is_key(pc))
		local->key = module->is_permanent ? pc : key_in_unloadable(local, module, pc);
	COUNT(module->table.data ? COUNT_TABLE : COUNT_CFI);
	return true;
}

/* Constructors are called from the loader's entry code, which has no CFI. Every function near it has. */
static bool is_in_loader_entry(uint64_t pc)
{
	enum { ENTRY_CODE_SIZE = 128 };
	const uint64_t loader = read_auxv(AT_BASE);

	return loader && pc - (loader + ((const Elf64_Ehdr *)loader)->e_entry) < ENTRY_CODE_SIZE;
}

struct rule fuw_local_find_rule(struct walk *walk)
{
	struct rule rule = fuw_walk_find_rule(walk);

	if (rule.kind == RULE_NONE && is_in_loader_entry(walk->registers.pc))
		rule.kind = RULE_END;
	return rule;
}

struct rule fuw_local_rule_for(struct walk *walk)
{
	struct local_walk *const local = local_of(walk);
	const uint64_t pc = walk->registers.pc;

	local->word = cached_word(cache_for(walk), &local->unloadables, pc);

	struct rule rule = word_rule(local->word);

	local->is_stuck = false;
	COUNT(COUNT_WALKER_STEPS);
	if (rule.kind != RULE_NONE)
		return rule;
	rule = fuw_local_find_rule(walk);

	/* A table that is loaded later, or a registration, may bring a rule where there is none. */
	const bool lasts = local->key && rule.kind != RULE_NONE && rule.kind != RULE_NOT_A_FRAME;

	local->word = lasts ? fuw_word_for(local->key, rule) : 0;
	if (local->word)
		fuw_rule_cache_put(cache_for(walk), local->word);
	return rule;
}

void fuw_local_begin(struct local_walk *local, const struct space *space)
{
	walk_init(&local->walk, host_machine(), space);
	local->walk.pc_mask = host_pc_mask();
	local->walk.registers.vector_granules = host_vector_granules();
	local->self = thread_self();
	local->thread_stack = thread_stack(local->self);
	if (local->thread_stack.high)
		local->walk.window =
			(struct window){local->thread_stack.low, local->thread_stack.high - local->thread_stack.low, 0};
	local->prober = (struct prober){0};
	local->is_stuck = false;
	local->probed_count = 0;
	local->unloadables.count = 0;
}

cache_word fuw_local_learn_rule(uint64_t pc, uint8_t frame_flags)
{
	static const struct space space = {LOCAL_SPACE};
	struct local_walk local;

	fuw_local_begin(&local, &space);
	local.walk.frame_flags = frame_flags;
	local.walk.registers.pc = pc;
	local.walk.registers.value[host_machine()->sp] = (uintptr_t)&local;
	local.walk.registers.known = 0;

	const uint32_t rights = allow_reading_all_keys();

	fuw_local_rule_for(&local.walk);
	restore_key_rights(rights);
	return local.word;
}
