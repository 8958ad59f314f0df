/* What the bytes before an address show. The assembler supplies them. */
#include "core/arch/code.h"
#include "core/arch/host.h"
#include "core/base/compiler.h"
#include "tests/support/unit.h"

struct sample {
	uint64_t start, end;
	uint64_t transfer;
};

extern const struct sample samples[], samples_end[];

/* Each is one instruction after some no-ops, with the enum transfer that it has. */
#define SAMPLE(instruction, transfer) \
	".pushsection .rodata\n.rept 8\nnop\n.endr\n1: " instruction "\n2: .popsection\n.quad 1b, 2b, " #transfer "\n"

/* clang-format off */
__asm__(".pushsection .data\n.p2align 3\nsamples:\n"
#if defined(__x86_64__)
	SAMPLE("call 1b", 2) SAMPLE("call *%rax", 3) SAMPLE("call *%r11", 3) SAMPLE("call *(%rax)", 3)
	SAMPLE("call *(%rsp)", 3) SAMPLE("call *8(%rbp)", 3) SAMPLE("call *8(%r12)", 3) SAMPLE("call *4096(%rbx)", 3)
	SAMPLE("call *4096(%r12,%rax,8)", 3) SAMPLE("call *4096(,%rax,8)", 3) SAMPLE("call *1b(%rip)", 3)
	SAMPLE("notrack call *%rdx", 3) SAMPLE("jmp *%rax", 1) SAMPLE("jmp *1b(%rip)", 1) SAMPLE("ret", 1)
	SAMPLE("incq (%rax)", 0) SAMPLE("push 8(%rax)", 0) SAMPLE("mov %rax, %rdx", 0) SAMPLE("nopl 1(%rax,%rax)", 0)
#else
	".pushsection .rodata\n.p2align 2\n.popsection\n"
	SAMPLE("bl 1b", 2) SAMPLE("blr x3", 3) SAMPLE("b 1b", 1) SAMPLE("br x17", 1) SAMPLE("ret", 1)
	SAMPLE("mov x0, x1", 0)
#endif
	"samples_end:\n.popsection");
/* clang-format on */

START_TEST(calls_are_told_from_jumps_and_the_rest)
{
	const struct machine *machine = host_machine();

	ck_assert_int_ge(samples_end - samples, 6);
	for (const struct sample *sample = samples; sample < samples_end; sample++)
		ck_assert_msg(code_transfer(machine, load_word(sample->end - 8)) == sample->transfer, "sample %td",
			      sample - samples);
	ck_assert_uint_eq(code_call_target(machine, samples->end, load_word(samples->end - 8)), samples->start);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("code");
	TCase *tests = tcase_create("code");

	tcase_add_test(tests, calls_are_told_from_jumps_and_the_rest);
	suite_add_tcase(suite, tests);
	return suite;
}
