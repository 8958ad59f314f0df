/* A frame's rule from the table or the CFI, once the code shows that the frame can be one. */
#include "core/walk/step.h"

/* For the machine's code_reader. */
struct code_source {
	struct walk *walk;
	const struct code *code;
};

static bool text_holds(const struct code *code, uint64_t address, uint64_t size)
{
	return code->text.data && code->text.size >= size && address - code->text.address <= code->text.size - size;
}

static uint64_t read_text(struct walk *walk, const struct code *code, uint64_t address)
{
	uint64_t word;

	if (text_holds(code, address, sizeof word))
		return load_word((uintptr_t)code->text.data + (address - code->text.address));
	/* Execute-only code is left alone, whatever a probe would say. */
	if (code->text.size && !code->text.data)
		return 0;
	if (walk->space->read_word(walk, address, &word, READ_CODE))
		return word;

	/* A space that has the module's file but not its memory: the text's first or last few bytes. */
	word = 0;
	for (uint32_t i = 0; i < sizeof word; i++)
		if (text_holds(code, address + i, 1))
			word |= (uint64_t)code->text.data[address + i - code->text.address] << 8 * i;
	return word;
}

uint64_t fuw_read_code(struct walk *walk, const struct code *code, uint64_t address)
{
	const uint32_t shift = 8 * (address & 7);

	if (!shift || text_holds(code, address, 8))
		return read_text(walk, code, address);
	/* An aligned word lies in one page. */
	return read_text(walk, code, address & ~UINT64_C(7)) >> shift | read_text(walk, code, (address | 7) + 1)
										<< (64 - shift);
}

static uint64_t read_from_source(void *source, uint64_t address)
{
	const struct code_source *const from = source;

	return fuw_read_code(from->walk, from->code, address);
}

static NEVER_INLINE struct rule rule_from_cfi(const struct cfi *cfi, uint64_t address)
{
	struct cfi_row row;

	switch (fuw_cfi_row_at(cfi, address, &row)) {
	case CFI_OK:
		return fuw_cfi_rule_for(cfi, &row);
	case CFI_NO_FDE:
		return (struct rule){.kind = RULE_NONE};
	default: /* the step will meet the same fault, and report it */
		return (struct rule){.kind = RULE_CFI};
	}
}

struct rule fuw_rule_in(const struct code *code, uint64_t address)
{
	struct rule rule = {.kind = code->keeps_frame_pointer ? RULE_KEEPS_FP : RULE_NONE};

	if (code->table.data)
		rule = fuw_table_lookup(&code->table, address - code->bias);
	else if (code->cfi.frames.size)
		rule = rule_from_cfi(&code->cfi, address);
	return version_is_current(code->version, code->seen_version) ? rule_at(rule, address)
								     : (struct rule){.kind = RULE_UNKNOWN_CODE};
}

static NEVER_INLINE bool starts_function(const struct code *code, uint64_t address)
{
	struct cfi_function function;

	return code->cfi.frames.size && fuw_cfi_function_at(&code->cfi, address, &function) == CFI_OK &&
	       function.start == address;
}

/* For a return address that no call pushed. */
static struct rule rule_for_planted(struct walk *walk, const struct code *code, uint64_t before, struct rule rule)
{
	/*
	 * makecontext() and its kin make a fiber's first function return into the start of another. So does a call that
	 * ends its function, and only the code tells the two apart.
	 */
	if ((rule.kind == RULE_NONE || !code_is_hidden(code, before)) && starts_function(code, walk->registers.pc))
		return (struct rule){.kind = RULE_END};
	/* Hand-written code may push a label and jump. */
	if (code_transfer(walk->machine, before) == TRANSFER_JUMP || code_may_hide_call(walk->machine, before) ||
	    !code->text.size || code_is_hidden(code, before))
		return rule;
	return (struct rule){.kind = RULE_NOT_A_FRAME};
}

NEVER_INLINE bool fuw_may_be_plain_data(struct walk *walk, uint64_t address)
{
	const struct machine *const machine = walk->machine;
	struct code code;

	if (!address)
		return true;
	return walk_find_code(walk, address - 1, &code) &&
	       !transfer_is_call(code_transfer(machine, fuw_read_code(walk, &code, address - 8))) &&
	       starts_function(&code, address) &&
	       !code_ends_fiber(machine, read_from_source, &(struct code_source){walk, &code}, address);
}

/* Every call to another module passes through a stub, so samples land there often. */
static NEVER_INLINE struct rule rule_in_stub(struct walk *walk, const struct code *code)
{
	const int32_t height = code_stub_height(walk->machine, read_from_source, &(struct code_source){walk, code},
						walk->registers.pc);

	if (height == NO_STUB)
		return (struct rule){.kind = RULE_NONE};
	return (struct rule){height, 0, RULE_SP, RULE_RA_IN_LINK | RULE_DERIVED};
}

/*
 * Where the CFI of glibc's lazy binder leaves out what the PLT has pushed, that shows in a return address above the
 * CFA. Before the binder's first store and after its last load, that address is in the link register.
 */
static struct rule mend_binder(struct walk *walk, const struct code *code, struct rule rule)
{
	const struct machine *const machine = walk->machine;
	const int32_t height = (int32_t)((uint32_t)rule.cfa_offset + machine->binder_pushes);

	if (rule.kind != RULE_SP || rule.saved_offset)
		return rule;
	if (!rule.flags && height > 0)
		return (struct rule){height, (int16_t)-machine->binder_pushes, RULE_SP, RULE_DERIVED};
	if (!rule.flags || (rule.flags == RULE_RA_IN_LINK && !rule.cfa_offset &&
			    code_starts_lazy_binder(machine, fuw_read_code(walk, code, walk->registers.pc))))
		return (struct rule){height, 0, RULE_SP, RULE_RA_IN_LINK | RULE_DERIVED};
	return rule;
}

/* For code outside every module and registered range. */
static NEVER_INLINE struct rule rule_for_generated(struct walk *walk, const struct code *code)
{
	const struct machine *const machine = walk->machine;
	const uint64_t pc = walk->registers.pc;
	const uint64_t before = fuw_read_code(walk, code, pc - 8), after = fuw_read_code(walk, code, pc);
	const int32_t height = code_trampoline_height(machine, before, after);

	if (code_is_sigreturn(machine, before, after))
		return (struct rule){.kind = RULE_SIGNAL};
	if (height && !walk->no_fallback)
		return (struct rule){height, 0, RULE_SP, RULE_DERIVED};
	if (walk_is_interrupted(walk) || walk_returns_to_generated(walk, code, pc, before, after))
		return (struct rule){.kind = RULE_UNKNOWN_CODE};
	return (struct rule){.kind = RULE_NOT_A_FRAME};
}

/* For known code where the stated rule is missing, or the address is no plain return address. */
static NEVER_INLINE struct rule rule_in_doubt(struct walk *walk, const struct code *code, uint64_t before,
					      struct rule rule)
{
	const struct machine *const machine = walk->machine;
	const uint64_t pc = walk->registers.pc;

	if (code_is_sigreturn(machine, before, fuw_read_code(walk, code, pc)))
		return (struct rule){.kind = RULE_SIGNAL};
	if (walk_is_interrupted(walk))
		return rule.kind == RULE_NONE && machine->has_bare_stubs ? rule_in_stub(walk, code) : rule;
	if (code_ends_fiber(machine, read_from_source, &(struct code_source){walk, code}, pc))
		return (struct rule){.kind = RULE_END};
	if (transfer_is_call(code_transfer(machine, before)))
		return rule;
	/* A trampoline of another layout, which its CFI describes. */
	return rule.kind == RULE_CFI && !starts_function(code, pc) ? rule : rule_for_planted(walk, code, before, rule);
}

struct rule fuw_walk_find_rule(struct walk *walk)
{
	const struct machine *const machine = walk->machine;
	const uint64_t pc = walk->registers.pc, address = walk_lookup_address(walk);
	const bool is_interrupted = walk_is_interrupted(walk);
	struct code code;

	/* In this process, the call before pc is read below. Elsewhere this does no harm. */
	__builtin_prefetch((const void *)(pc - 8));

	if (!walk_find_code(walk, address, &code) || code.is_generated)
		return rule_for_generated(walk, &code);

	const struct rule stated = fuw_rule_in(&code, address);
	const struct rule rule = machine->binder_pushes ? mend_binder(walk, &code, stated) : stated;
	const bool has_rule = rule.kind != RULE_NONE && rule.kind != RULE_CFI;

	if (rule.kind == RULE_PLANTED_END)
		return (struct rule){.kind = RULE_END};
	/* The CFI that some kernels give their trampoline names only the frame record, which leaves out the link
	 * register. */
	if (rule.kind == RULE_SIGNAL || (is_interrupted && has_rule && !machine->has_link_register))
		return rule;

	const uint64_t before = fuw_read_code(walk, &code, pc - 8);

	if (!is_interrupted && rule.kind != RULE_NONE && transfer_is_call(code_transfer(machine, before)) &&
	    !code_may_plant_return(machine, before))
		return rule;
	return rule_in_doubt(walk, &code, before, rule);
}
