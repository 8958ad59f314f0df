/* CPython 3.12 -X perf calls each Python function through a copy of this code, which keeps no frame pointer. */
// needs: api step glibc
#include "tests/scenarios/harness/step.h"

__asm__(".section .rodata\n"
	"marked: endbr64\n"
	"plain: sub $8, %rsp; call *%rcx; add $8, %rsp; ret\n"
	"end:\n"
	".text");
extern const uint8_t marked[], plain[], end[];

static void (*trampoline)(int, int, int, void (*)(void));

static FRAME void evaluate(void)
{
	__asm__ volatile("nop");
}

static FRAME void call_function(void)
{
	trampoline(0, 0, 0, evaluate);
}

FRAME void test(void)
{
	const uint8_t *const starts[] = {plain, marked};

	ENTER();
	for (size_t i = 0; i < COUNT(starts); i++) {
		const struct snippet snippet = {.code = starts[i], .size = (uint64_t)(end - starts[i])};

		*(shim **)&trampoline = emit(&snippet, guarded(PAGE));
		EXPECT(step_through(call_function, (struct stepping){0}) > 8);
	}
	LEAVE();
}
