/* A snapshot, as a space for the walker. */
#include "remote/unwinder.h"

#include "core/base/sized.h"
#include "core/walk/request.h"

#include <errno.h>
#include <string.h>

enum { BLOCK = 4096, WORD = sizeof(uint64_t), LARGEST_FRAME = 1 << 20 };

/* What the reader gave last. A word may start in the block's last byte. */
struct read_block {
	struct window window;
	uint8_t bytes[BLOCK + WORD];
};

struct snapshot_walk {
	struct walk walk;
	struct fuw_unwinder *unwinder;
	const struct fuw_snapshot *snapshot;
	const void *context; /* NULL, or what stands in for the snapshot's registers */
	struct window copy;
	const struct snapshot_module *intact; /* checked in this walk, since the last call of the loader or reader */
	bool in_module;			      /* the code that was looked up last */
	bool ran_out; /* the present step, or the frame pointer, needed memory that is not to be had */
	struct read_block stack, code;
};

static struct snapshot_walk *snapshot_of(struct walk *walk)
{
	return (struct snapshot_walk *)walk;
}

static bool fill_block(const struct fuw_snapshot *snapshot, struct read_block *block, uint64_t start, uint64_t address)
{
	const uint64_t page_end = (address | (BLOCK - 1)) + 1;
	const size_t wanted = (address + WORD > page_end ? address + WORD : page_end) - start;
	const size_t got = snapshot->read(snapshot->read_arg, start, block->bytes, wanted);

	/* A reader that passes on what read(2) gave may give -1. */
	block->window = (struct window){start, got <= wanted ? got : 0, (uintptr_t)block->bytes - start};
	return window_holds(&block->window, address, WORD);
}

/* The whole page, unless the reader's memory starts within it. */
static bool fetch(const struct fuw_snapshot *snapshot, struct read_block *block, uint64_t address)
{
	if (window_holds(&block->window, address, WORD))
		return true;
	if (!snapshot->read || address >= UINT64_MAX - 2 * BLOCK)
		return false;
	return fill_block(snapshot, block, address - address % BLOCK, address) ||
	       (address % BLOCK && fill_block(snapshot, block, address, address));
}

/* A core holds no module's code, and a copied stack has none. */
static bool read_from_file(const struct fuw_unwinder *unwinder, uint64_t address, uint64_t *word)
{
	const struct snapshot_module *const module = fuw_unwinder_module_at(unwinder, address);

	if (!module || !fuw_snapshot_module_is_intact(module))
		return false;

	const struct section bytes = fuw_image_bytes_at(&module->module.image, address - module->module.image.bias);

	if (bytes.size >= WORD)
		*word = load_word((uintptr_t)bytes.data);
	return bytes.size >= WORD;
}

static bool read_word(struct walk *walk, uint64_t address, uint64_t *word, enum read_purpose purpose)
{
	struct snapshot_walk *const self = snapshot_of(walk);
	struct read_block *const block = purpose == READ_STACK ? &self->stack : &self->code;
	const bool is_copied = window_holds(&self->copy, address, WORD);
	const bool is_readable = is_copied || fetch(self->snapshot, block, address);
	const struct window *const window = is_copied ? &self->copy : &block->window;

	if (!is_copied)
		self->intact = NULL;
	if (purpose == READ_STACK) {
		walk->window = *window;
		self->ran_out |= !is_readable;
		walk->stack_is_cut |= !is_readable && self->copy.size &&
				      address + WORD - (self->copy.start + self->copy.size) < LARGEST_FRAME;
	}
	if (is_readable)
		*word = load_word(address + window->shift);
	return is_readable || (purpose == READ_CODE && read_from_file(self->unwinder, address, word));
}

static bool find_code(struct walk *walk, uint64_t address, struct code *code)
{
	struct snapshot_walk *const self = snapshot_of(walk);
	struct fuw_unwinder *const unwinder = self->unwinder;

	const struct snapshot_module *module = fuw_unwinder_module_at(unwinder, address);
	const bool is_generated = !module && unwinder->load && unwinder->load(unwinder->load_arg, address);

	if (!module) {
		module = fuw_unwinder_module_at(unwinder, address);
		self->intact = NULL;
	}
	code->is_generated = is_generated && !module;
	self->in_module = module && (module == self->intact || fuw_snapshot_module_is_intact(module));
	if (!self->in_module)
		return module || is_generated;
	self->intact = module;
	code->keeps_frame_pointer = module->data->keeps_frame_pointer;
	return self->in_module = fuw_module_code(&module->module, address, code);
}

/*
 * After `pop %rbp`, GCC's CFI still names the slot, which now lies below the stack pointer, where a copy may not
 * reach. Compilers use no such slot for anything but what was popped from it.
 */
static NEVER_INLINE struct rule without_popped_slot(struct walk *walk, struct rule rule)
{
	const int64_t from_sp = (int64_t)rule.cfa_offset + rule.saved_offset;
	uint64_t word;

	if (rule.kind == RULE_SP && rule.flags == RULE_SAVES_FP && from_sp < 0 && !walk->machine->has_link_register &&
	    !walk_read(walk, walk->registers.value[walk->machine->sp] + (uint64_t)from_sp, &word)) {
		snapshot_of(walk)->ran_out = false;
		return (struct rule){.kind = RULE_SP, .cfa_offset = rule.cfa_offset};
	}
	return rule;
}

static NEVER_INLINE struct rule find_and_keep_rule(struct snapshot_walk *self, struct known_rules *rules)
{
	const struct rule rule = fuw_walk_find_rule(&self->walk);

	if (self->in_module && rule.kind != RULE_NOT_A_FRAME)
		fuw_known_rules_put(rules, self->walk.registers.pc, rule);
	/* Without a reader, generated code cannot be told from damage. */
	self->ran_out |= rule.kind == RULE_NOT_A_FRAME && !self->in_module && !self->snapshot->read;
	return rule;
}

static struct rule rule_for(struct walk *walk)
{
	struct snapshot_walk *const self = snapshot_of(walk);
	const bool is_interrupted = walk_is_interrupted(walk);
	struct known_rules *const rules =
		is_interrupted ? &self->unwinder->interrupted_rules : &self->unwinder->return_rules;
	const struct rule *const known = known_rules_get(rules, walk->registers.pc);

	if (UNLIKELY(self->ran_out))
		self->ran_out = !(walk->registers.known >> walk->machine->fp & 1);

	const struct rule rule = known ? *known : find_and_keep_rule(self, rules);

	return is_interrupted ? without_popped_slot(walk, rule) : rule;
}

static void begin(struct walk *walk)
{
	struct snapshot_walk *const self = snapshot_of(walk);
	const struct fuw_snapshot *const snapshot = self->snapshot;

	walk->window = self->copy = (struct window){snapshot->stack_address, snapshot->stack ? snapshot->stack_size : 0,
						    (uintptr_t)snapshot->stack - snapshot->stack_address};
	self->stack.window = self->code.window = (struct window){0};
	self->ran_out = false;
	if (snapshot->signature_mask)
		walk->pc_mask = ~snapshot->signature_mask;
	walk->registers.vector_granules = (uint32_t)(snapshot->vector_bytes / WORD);
	if (self->context) {
		fuw_walk_load_context(walk, (uintptr_t)self->context);
		return;
	}
	memcpy(walk->registers.value, snapshot->registers, sizeof walk->registers.value);
	walk->registers.known = snapshot->known;
	walk->registers.pc = snapshot->pc_is_return_address ? snapshot->pc & walk->pc_mask : snapshot->pc;
	walk->frame_flags = snapshot->pc_is_return_address ? 0 : FUW_FRAME_INTERRUPTED;
}

static const struct space space = {
	.read_word = read_word, .find_code = find_code, .rule_for = rule_for, .rewind = begin};

static bool is_doubt(enum fuw_stop stop)
{
	return stop == FUW_STOP_UNKNOWN_CODE || stop == FUW_STOP_BAD_STACK || stop == FUW_STOP_BAD_RULE;
}

int fuw_unwinder_walk(struct fuw_unwinder *unwinder, const struct fuw_snapshot *snapshot, struct fuw_trace *trace)
{
	if (!unwinder || !snapshot || !struct_is_understood(snapshot, snapshot->size, sizeof *snapshot) ||
	    !trace_is_understood(trace))
		return -EINVAL;

	const struct machine *const machine = machine_for((uint32_t)unwinder->config.machine);
	const int saved_errno = errno;
	struct snapshot_walk self;

	if (!trace->context && !(snapshot->known >> machine->sp & 1))
		return -EINVAL;
	self.unwinder = unwinder;
	self.snapshot = snapshot;
	self.intact = NULL;
	self.context = trace->context;
	walk_init(&self.walk, machine, &space);
	walk_take_request(&self.walk, trace);
	begin(&self.walk);
	trace->stop = fuw_walk(&self.walk);
	if ((self.ran_out && is_doubt(trace->stop)) || (self.walk.stack_is_cut && trace->stop == FUW_STOP_NO_RULE))
		trace->stop = FUW_STOP_UNREADABLE;
	trace->count = self.walk.count;
	errno = saved_errno;
	return trace_add_hash(trace);
}
