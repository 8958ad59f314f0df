/*
 * A JIT that announces its code in each way that libgcc offers, or with -DLLVM as LLVM's libunwind wants it.
 * Prints what backtrace(3) finds. With -DREGISTERS it also tells libfastunwind.
 */
#include "fastunwind.h"
#include "tests/compat/expect.h"

#include <errno.h>
#include <execinfo.h>
#include <string.h>
#include <sys/mman.h>
#include <unwind.h>

void __register_frame(void *frames), __register_frame_table(void *sections), __deregister_frame(void *frames);
void __register_frame_info(const void *frames, void *object), *__deregister_frame_info(const void *frames);
const void *_Unwind_Find_FDE(void *pc, void *bases);

/* Calls its argument from a frame of 16 bytes that has no frame record, so that only its CFI leads past it. */
#ifdef __x86_64__
static const uint8_t code[] = {0x6a, 0x00, 0xff, 0xd7, 0x58, 0xc3};
enum { RETURN_COLUMN = 16, SP = 7, RETURN_SLOT = 1 };
#else
static const uint32_t code[] = {0xa9bf7fff, 0xf90003fe, 0xd63f0000, 0xf84107fe, 0xd65f03c0};
enum { RETURN_COLUMN = 30, SP = 31, RETURN_SLOT = 2 };
#endif

enum { FUNCTIONS = 3000, SPACING = 32, FROM_ITSELF = 0x1b };

/* The functions of the two sections alternate in memory. */
static struct jit {
	char functions[FUNCTIONS][2][SPACING];
	struct section {
		struct {
			uint32_t length, id;
			uint8_t body[24];
		} cie;
		struct {
			uint32_t length, to_cie;
			int32_t start;
			uint32_t size, no_augmentation;
		} fdes[FUNCTIONS];
		uint32_t terminator;
	} sections[2];
	char personality;
} * jit;

static int depth, direct;

static void describe(int which)
{
	static const uint8_t head[] = {1, 'z', 'P', 'R', 0, 1, 0x78, RETURN_COLUMN, 6};
	static const uint8_t tail[] = {FROM_ITSELF, 0x0c, SP, 16, 0x80 | RETURN_COLUMN, RETURN_SLOT};
	struct section *const section = &jit->sections[which];
	char *const cie = (char *)&section->cie;
	const int32_t personality = (int32_t)(&jit->personality - (cie + 18));

	section->cie.length = sizeof section->cie - 4;
	memcpy(cie + 8, head, sizeof head);
	cie[17] = FROM_ITSELF;
	memcpy(cie + 18, &personality, 4);
	memcpy(cie + 22, tail, sizeof tail);
	for (int i = 0; i < FUNCTIONS; i++) {
		memcpy(jit->functions[i][which], code, sizeof code);
		section->fdes[i].length = sizeof section->fdes[i] - 4;
		section->fdes[i].to_cie = (uint32_t)((char *)&section->fdes[i].to_cie - cie);
		section->fdes[i].start = (int32_t)(jit->functions[i][which] - (char *)&section->fdes[i].start);
		section->fdes[i].size = sizeof code;
	}
}

static APART void capture(void)
{
	void *pcs[64];

	depth = backtrace(pcs, 64);
}

static APART bool is_crossed(int function, int which)
{
	capture();
	direct = depth;
	((void (*)(void (*)(void)))jit->functions[function][which])(capture);
	return depth == direct + 1;
}

/* The unwinder that throws must hear of the code as before. */
static void report(const char *when)
{
	void *bases[3];

	printf("%s:", when);
	for (int i = 0; i < 4; i++) {
		const int function = i / 2 * (FUNCTIONS - 1), which = i % 2;

		printf(" %d%d", is_crossed(function, which),
		       !!_Unwind_Find_FDE(jit->functions[function][which] + 1, bases));
	}
	printf("\n");
}

#ifdef REGISTERS
#include "compat/abi.h"

static void own_registration_counts(void)
{
	const struct fuw_code own = {.size = sizeof own, .start = jit->functions[0][1] - 8, .length = 4 * SPACING};
	struct unw_proc_info info;

	__register_frame(&jit->sections[1]);
	EXPECT(!UNW_LOCAL(get_proc_info_by_ip)(UNW_LOCAL(local_addr_space), (uintptr_t)jit->functions[9][1], &info,
					       NULL));
	EXPECT(info.start_ip == (uintptr_t)jit->functions[9][1] && info.handler == (uintptr_t)&jit->personality);
	EXPECT(fuw_code_unregister(jit->functions[9][1]) == -ENOENT);
	EXPECT(fuw_code_register(&own) == 0 && fuw_code_register(&own) == -EEXIST && is_crossed(2, 1));
	__deregister_frame(&jit->sections[1]);
	EXPECT(fuw_code_unregister(own.start) == 0 && !is_crossed(2, 1));
}
#endif

int main(void)
{
	static void *object[16], *table[3];

	jit = mmap(NULL, sizeof *jit, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	EXPECT(jit != MAP_FAILED);
	for (int which = 0; which < 2; which++) {
		describe(which);
		table[which] = &jit->sections[which];
	}
	__builtin___clear_cache((char *)jit, (char *)jit->sections);
	report("before");
#ifdef LLVM
	__register_frame(&jit->sections[0].fdes[0]);
	report("one FDE");
	__deregister_frame(&jit->sections[0].fdes[0]);
#else
	__register_frame(table[0]);
	report("a section");
	__register_frame_info(table[1], object);
	report("both");
	__deregister_frame(table[0]);
	report("the other");
	EXPECT(__deregister_frame_info(table[1]) == object);
	__register_frame(&jit->sections[0].fdes[1]);
	report("from an FDE on");
	__deregister_frame(&jit->sections[0].fdes[1]);
#endif
	report("after");
#ifdef REGISTERS
	own_registration_counts();
#endif
#ifndef LLVM
	__register_frame_table(table);
	report("a table");
#endif
	return 0;
}
