/* Levels 3 and 4: a frame's rule from the table or the CFI, once the code shows that the frame can be one. */
#include "core/walk/step.h"

#include "core/arch/aarch64/stubs.h"
#include "core/arch/code.h"

static bool text_holds(const struct code *code, uint64_t address, uint64_t size)
{
	return code->text.size >= size && address - code->text.address <= code->text.size - size;
}

static uint64_t read_text(struct walk *walk, const struct code *code, uint64_t address)
{
	uint64_t word;

	if (text_holds(code, address, sizeof word))
		return load_word((uintptr_t)code->text.data + (address - code->text.address));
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

static struct rule rule_in(const struct code *code, uint64_t address)
{
	struct rule rule = {.kind = code->keeps_frame_pointer ? RULE_KEEPS_FP : RULE_NONE};

	if (code->table.data) {
		rule = fuw_table_lookup(&code->table, address - code->bias);
		/* An embedded table is used without its checksum. */
		if (rule.kind > RULE_REALIGNED && rule.kind < RULE_REGISTER)
			rule.kind = RULE_CFI;
	} else if (code->cfi.frames.size) {
		rule = rule_from_cfi(&code->cfi, address);
	}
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
	/* makecontext() and its kin make a fiber's first function return into the start of another. */
	if (starts_function(code, walk->registers.pc))
		return (struct rule){.kind = RULE_END};
	/* Hand-written code may push a label and jump. Where the code cannot be read, there is nothing to doubt. */
	if (code_transfer(walk->machine, before) == TRANSFER_JUMP || code_may_hide_call(walk->machine, before) ||
	    !code->text.size)
		return rule;
	return (struct rule){.kind = RULE_NOT_A_FRAME};
}

/* Every call to another module passes through a stub, so samples land there often. The longest match decides. */
static NEVER_INLINE struct rule rule_in_aarch64_stub(struct walk *walk, const struct code *code)
{
	enum { HERE = LONGEST_STUB - 1 };
	uint32_t around[HERE + LONGEST_STUB];

	for (uint64_t i = 0; i < HERE + LONGEST_STUB; i++)
		around[i] = (uint32_t)fuw_read_code(walk, code, walk->registers.pc + (i - HERE) * INSTRUCTION_SIZE);
	for (uint32_t first = 0; first <= HERE; first++) {
		const struct stub stub = stub_at(&around[first]);
		const bool has_pushed = stub.after_push && first + stub.after_push <= HERE;

		if (first + stub.length > HERE)
			return (struct rule){has_pushed ? STUB_PUSHES : 0, 0, RULE_SP, RULE_RA_IN_LINK | RULE_DERIVED};
	}
	return (struct rule){.kind = RULE_NONE};
}

/*
 * The CFI of glibc's lazy binder leaves out the two words that the PLT has pushed, which shows in a return address
 * above the CFA. Before its first store and after its last load, that address is in the link register.
 */
static struct rule mend_aarch64_binder(struct walk *walk, const struct code *code, struct rule rule)
{
	const int32_t height = (int32_t)((uint32_t)rule.cfa_offset + STUB_PUSHES);

	if (rule.kind != RULE_SP || rule.saved_offset)
		return rule;
	if (!rule.flags && height > 0)
		return (struct rule){height, -STUB_PUSHES, RULE_SP, RULE_DERIVED};
	if (!rule.flags || (rule.flags == RULE_RA_IN_LINK && !rule.cfa_offset &&
			    starts_lazy_binder(fuw_read_code(walk, code, walk->registers.pc))))
		return (struct rule){height, 0, RULE_SP, RULE_RA_IN_LINK | RULE_DERIVED};
	return rule;
}

WALK_TEXT struct rule fuw_walk_find_rule(struct walk *walk)
{
	const struct machine *const machine = walk->machine;
	const uint64_t pc = walk->registers.pc, address = walk_lookup_address(walk);
	const bool is_interrupted = walk_is_interrupted(walk);
	struct code code;

	/* In this process, the call before pc is read below. Elsewhere this does no harm. */
	__builtin_prefetch((const void *)(pc - 8));

	const bool is_known = walk_find_code(walk, address, &code);
	const struct rule stated = is_known ? rule_in(&code, address) : (struct rule){.kind = RULE_UNKNOWN_CODE};
	const struct rule rule = machine->elf_machine == EM_AARCH64 ? mend_aarch64_binder(walk, &code, stated) : stated;
	const bool has_rule = is_known && rule.kind != RULE_NONE && rule.kind != RULE_CFI;

	/* The CFI that some AArch64 kernels give their trampoline names no register but the frame record. */
	if (rule.kind == RULE_SIGNAL || (is_interrupted && has_rule && !machine->has_link_register))
		return rule;

	const uint64_t before = fuw_read_code(walk, &code, pc - 8);
	const bool follows_call =
		transfer_is_call(code_transfer(machine, before)) && (is_known || !walk_is_data(walk, pc, before));

	if (!is_interrupted && follows_call && rule.kind != RULE_NONE)
		return rule;
	if (code_is_sigreturn(machine, before, fuw_read_code(walk, &code, pc)))
		return (struct rule){.kind = RULE_SIGNAL};
	if (is_interrupted && rule.kind == RULE_NONE && machine->elf_machine == EM_AARCH64)
		return rule_in_aarch64_stub(walk, &code);
	if (is_interrupted || follows_call)
		return rule;
	if (!is_known)
		return (struct rule){.kind = RULE_NOT_A_FRAME};
	/* A trampoline of another layout, which its CFI describes. */
	return rule.kind == RULE_CFI && !starts_function(&code, pc) ? rule
								    : rule_for_planted(walk, &code, before, rule);
}
