#include "tables/rows/rule_text.h"

#include <inttypes.h>

void print_register(FILE *stream, const struct machine *machine, uint32_t number)
{
	static const char *const x86_64_names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};

	if (machine->elf_machine == EM_X86_64 && number < sizeof x86_64_names / sizeof *x86_64_names)
		fputs(x86_64_names[number], stream);
	else if (number == machine->sp)
		fputs("sp", stream);
	else
		fprintf(stream, "%c%" PRIu32, machine->elf_machine == EM_X86_64 ? 'r' : 'x', number);
}

static void print_sum(FILE *stream, const struct machine *machine, uint32_t number, int32_t offset)
{
	print_register(stream, machine, number);
	fprintf(stream, "%+" PRId32, offset);
}

static void print_cfa(FILE *stream, const struct machine *machine, struct rule rule)
{
	const bool is_loaded = rule.kind == RULE_REALIGNED;
	const uint32_t base = rule.kind >= RULE_REGISTER	  ? (uint32_t)rule.kind - RULE_REGISTER
			      : rule.kind == RULE_FP || is_loaded ? machine->fp
								  : machine->sp;

	if (rule.kind == RULE_SP_SLOT) {
		fputs("cfa=[", stream);
		print_sum(stream, machine, machine->sp, (int32_t)rule_slot(rule));
		fprintf(stream, "]+%" PRIu32, rule_addend(rule));
		return;
	}
	fputs(is_loaded ? "cfa=[" : "cfa=", stream);
	print_sum(stream, machine, base, rule.cfa_offset);
	if (is_loaded)
		fputc(']', stream);
	if (rule.kind == RULE_PLT)
		fprintf(stream, "+(pc%%16>=%d?8:0)", rule.saved_offset);
}

static void print_frame(FILE *stream, const struct machine *machine, struct rule rule)
{
	print_cfa(stream, machine, rule);
	fputs(" ra=", stream);
	if (rule.flags & RULE_RA_IN_LINK)
		print_register(stream, machine, machine->ra);
	else
		fprintf(stream, "[cfa%+" PRId64 "]", rule_ra_offset(machine, rule));
	if (!(rule.flags & (RULE_SAVES_FP | RULE_LOSES_FP)))
		return;
	fputc(' ', stream);
	print_register(stream, machine, machine->fp);
	if (rule.flags & RULE_LOSES_FP) {
		fputs("=lost", stream);
	} else if (rule.kind == RULE_REALIGNED) {
		fputs("=[", stream);
		print_sum(stream, machine, machine->fp, rule.saved_offset);
		fputc(']', stream);
	} else {
		fprintf(stream, "=[cfa%+d]", rule.saved_offset);
	}
}

static void print_switch(FILE *stream, const struct machine *machine, struct rule rule)
{
	fputs("other stack, ", stream);
	if (rule.kind == RULE_SWITCH) {
		fputs(rule.flags & RULE_SAVES_FP ? "record at " : "caller's record at ", stream);
		print_register(stream, machine, machine->fp);
		if (rule.saved_offset)
			fprintf(stream, ", cfa %d above it", rule.saved_offset);
	} else {
		fputs(rule.flags & RULE_SAVES_FP ? "record at depth [" : "ra at depth [", stream);
		print_sum(stream, machine, machine->sp, rule.saved_offset);
		fputc(']', stream);
	}
	if (rule.cfa_offset) {
		fputs(", or else cfa=", stream);
		print_sum(stream, machine, machine->sp, rule.cfa_offset);
	}
}

void print_rule(FILE *stream, const struct machine *machine, struct rule rule)
{
	if (rule.kind == RULE_NONE)
		fputs("no rule", stream);
	else if (rule.kind == RULE_END)
		fputs("outermost frame", stream);
	else if (rule.kind == RULE_PLANTED_END)
		fputs("outermost frame, not called", stream);
	else if (rule_is_switch(rule))
		print_switch(stream, machine, rule);
	else if (rule.kind == RULE_SIGNAL)
		fputs("signal frame", stream);
	else if (rule.kind == RULE_CFI)
		fputs("see .eh_frame", stream);
	else
		print_frame(stream, machine, rule);
	if (rule.kind == RULE_PREEMPTED)
		fputs(" preempted", stream);
	if (rule.flags & RULE_BASE_UNTOUCHED)
		fputs(" untouched", stream);
	if (rule.flags & RULE_RA_SIGNED)
		fputs(" signed", stream);
	if (rule.flags & RULE_DERIVED)
		fputs(" derived", stream);
}
