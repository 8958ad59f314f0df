/*
 * A signal before every instruction of leaves, prologues, epilogues, SVE frames, PLT stubs and the lazy binder. AArch64
 * has no trap flag, so breakpoints go wherever an instruction can lead. The true stack comes from the calls that ran.
 */
// needs: aarch64
// plugin: shapes shapes.c -Wl,-z,lazy
#include <link.h>
#include <sys/auxv.h>

#include "tests/scenarios/harness/harness.h"

#ifdef __aarch64__
enum { HAS_SVE = 1 << 22, LINK = 30 };
static const uint32_t breakpoint = 0xd4200000;

static struct {
	uint32_t *at, instruction;
} planted[2];
static size_t planted_count, steps, stubs, outer;

static void plant(uint32_t *at)
{
	if (planted_count && planted[0].at == at)
		return;
	planted[planted_count].at = at;
	planted[planted_count++].instruction = *at;
	*at = breakpoint;
	__builtin___clear_cache((char *)at, (char *)(at + 1));
}

static void remove_breakpoints(void)
{
	while (planted_count) {
		uint32_t *const at = planted[--planted_count].at;

		*at = planted[planted_count].instruction;
		__builtin___clear_cache((char *)at, (char *)(at + 1));
	}
}

static int32_t signed_field(uint32_t instruction, int lowest, int bits)
{
	return (int32_t)(instruction << (32 - lowest - bits)) >> (32 - bits);
}

/* Plants the next breakpoints, and notes the call or return that the instruction is about to make. */
static void follow(uint32_t *pc, const mcontext_t *registers)
{
	const uint32_t instruction = *pc;

	if (instruction >> 26 == 0x25 || (instruction & 0xfffffc1f) == 0xd63f0000) /* bl, blr */
		PUSH(pc + 1);
	if ((instruction & 0xfffff000) == 0xd65f0000) { /* ret, retaa, retab */
		uint32_t *const caller = chain.pc[--chain.count];

		if (chain.count > outer)
			plant(caller);
	} else if ((instruction & 0xffdffc1f) == 0xd61f0000) { /* br, blr */
		plant((uint32_t *)registers->regs[instruction >> 5 & 31]);
	} else if ((instruction >> 26 & 31) == 5) { /* b, bl */
		plant(pc + signed_field(instruction, 0, 26));
	} else {
		plant(pc + 1);
		if (instruction >> 24 == 0x54 || (instruction >> 25 & 63) == 0x1a) /* b.cond, cbz, cbnz */
			plant(pc + signed_field(instruction, 5, 19));
		if ((instruction >> 25 & 63) == 0x1b) /* tbz, tbnz */
			plant(pc + signed_field(instruction, 5, 14));
	}
	stubs += instruction == 0xd61f0220; /* br x17 */
}

static FRAME void on_step(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	remove_breakpoints();
	if (!steps++)
		PUSH(MCONTEXT(uc).regs[LINK]);
	CHECK_SIGNAL(uc, "at a breakpoint");
	follow((uint32_t *)CONTEXT_PC(uc), &MCONTEXT(uc));
}

/* Of the plugin and the loader: the handler runs none of their code. */
static int make_writable(struct dl_phdr_info *module, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		const uintptr_t start = module->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    (strstr(module->dlpi_name, "shapes") || module->dlpi_addr == getauxval(AT_BASE)))
			NEED(mprotect((void *)(start - start % PAGE), start % PAGE + segment->p_memsz,
				      PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
	}
	return 0;
}

FRAME void test(void)
{
	void *const library = dlopen("./shapes.so", RTLD_LAZY);
	void (*const all_shapes)(bool) = library ? (void (*)(bool))dlsym(library, "all_shapes") : NULL;
	const bool has_sve = getauxval(AT_HWCAP) & HAS_SVE;

	ENTER();
	NEED(all_shapes && fuw_refresh() >= 0);
	dl_iterate_phdr(make_writable, NULL);
	on_signal(SIGTRAP, on_step, 0);
	outer = chain.count;
	plant((uint32_t *)all_shapes);
	all_shapes(has_sve);
	NEED(chain.count == outer && steps > 500 && stubs > 20);
	LEAVE();
}
#endif
