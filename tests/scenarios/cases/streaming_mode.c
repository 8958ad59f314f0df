/*
 * SME's streaming mode has a vector length of its own, and the size of a frame can depend on it. A function that
 * changes the mode saves its caller's length, and a signal frame has the interrupted one.
 */
// needs: api aarch64
#include <sys/auxv.h>
#include <sys/prctl.h>

#include "tests/scenarios/harness/harness.h"

enum { HAS_SME = 1 << 23, SET_SVE_LENGTH = 50, SET_SME_LENGTH = 63 };

#define BEGIN(name) ".type " #name ", %function; " #name ": .cfi_startproc\n"
#define PUSH_RECORD "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 29, -16; .cfi_offset 30, -8\n"
#define POP_RECORD "ldp x29, x30, [sp], 16\n"
/* CFA = sp + 16 + 8 * VG */
#define ADD_VECTOR "addvl sp, sp, -1; .cfi_escape 0x0f, 8, 0x8f, 0x10, 0x38, 0x92, 0x2e, 0, 0x1e, 0x22\n"
#define SAVE_LENGTH \
	"cntd x9; stp x9, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 46, -16; .cfi_offset 30, -8\n"
#define END "ret; .cfi_endproc\n"

/* clang-format off */
__asm__(".arch armv9-a+sme\n.text\n"
	/* DW_CFA_AARCH64_set_ra_state, with "signed with sp" */
	BEGIN(sets_state) "hint 25; .cfi_escape 0x2b, 1, 0\n" PUSH_RECORD "blr x0\n"
		POP_RECORD "hint 29\n" END
	BEGIN(enters) SAVE_LENGTH "smstart sm; bl streams; after_entering: smstop sm; ldp x9, x30, [sp], 16\n" END
	BEGIN(streams) PUSH_RECORD ADD_VECTOR "brk 0; bl leaves; after_leaving: addvl sp, sp, 1\n" POP_RECORD END
	BEGIN(leaves) SAVE_LENGTH "smstop sm; blr x0; smstart sm; ldp x9, x30, [sp], 16\n" END);
/* clang-format on */
/* A local label has no entry of its own in the GOT. */
#pragma GCC visibility push(hidden)
extern void sets_state(void (*body)(void)), enters(void (*body)(void));
extern char after_entering[], after_leaving[];
#pragma GCC visibility pop

static FRAME void below_signed(void)
{
	ENTER();
	check_here("below set_ra_state");
	LEAVE();
}

static FRAME void below_streaming(void)
{
	PUSH(after_leaving);
	ENTER();
	check_here("below streaming mode");
	POP(2);
}

FRAME void test(void)
{
	ENTER();
	PUSH(ANY_FRAME);
	sets_state(below_signed);
	if (getauxval(AT_HWCAP2) & HAS_SME && prctl(SET_SVE_LENGTH, 16) >= 0 && prctl(SET_SME_LENGTH, 64) >= 0) {
		on_signal(SIGTRAP, checking_handler, 0);
		PUSH(after_entering);
		enters(below_streaming);
		POP(1);
	}
	POP(2);
}
