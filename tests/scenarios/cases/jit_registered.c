/* Registered code has exact rules and a name, among 10,000 ranges too. Other code may then take its place. */
// needs: api
// aarch64: -fno-omit-frame-pointer
#include "tests/scenarios/harness/harness.h"

enum { RANGES = 10000, RANGE_SIZE = 64, KINDS = 3 };

static FRAME void callee(void *shim_return)
{
	void *pcs[8];
	uint8_t flags[8];
	struct fuw_trace trace = {
		.size = sizeof trace, .pcs = pcs, .flags = flags, .max = 3, .options = FUW_OPTION_NO_FALLBACK};

	PUSH(shim_return);
	ENTER();
	check_here("below registered code");
	POP(2);
	EXPECT(fuw_capture(&trace) == 0 && trace.count == 3 && pcs[2] == shim_return && !flags[1] && !flags[2]);
}

static void expect_name(const char *start, size_t size, const char *name)
{
	struct fuw_module module = {.size = sizeof module};

	EXPECT(fuw_module_find(start + size - 1, &module) == 0 && !module.path && !strcmp(module.code_name, name));
	EXPECT(module.start == (uintptr_t)start && module.end == module.start + size && module.bias == module.start);
}

static int register_framed(const char *start, size_t size, const char *name)
{
	return fuw_code_register(&(struct fuw_code){sizeof(struct fuw_code), start, size, .name = name});
}

static FRAME void replace_in_turn(char *at)
{
	static const struct snippet *const snippets[KINDS] = {&small_snippet, &large_snippet, &framed_snippet};

	ENTER();
	for (volatile size_t i = 0; i < 2 * KINDS; i++) {
		const struct snippet *snippet = snippets[i % KINDS];
		shim *code = emit(snippet, at);
		char name[] = "generated";

		EXPECT((snippet == &framed_snippet ? register_framed(at, snippet->size, name)
						   : register_with_rules(snippet, at, name)) == 0);
		memset(name, 'x', sizeof name);
		expect_name(at, snippet->size, "generated");
		code(callee, NULL);
		EXPECT(fuw_code_unregister(at) == 0);
		EXPECT(fuw_module_find(at, &(struct fuw_module){.size = sizeof(struct fuw_module)}) == -ENOENT);
	}
	LEAVE();
}

/* What a capture learnt while the code was unknown, or known, must not outlive the change. */
static FRAME void register_between_captures(char *at)
{
	shim *code = emit(&small_snippet, at);

	ENTER();
	for (volatile int i = 0; i < 4; i++) {
		shim_stops = i % 2 ? 0 : STOP(UNKNOWN_CODE) | STOP(COMPLETE);
		code(checking_callee, NULL);
		EXPECT((i % 2 ? fuw_code_unregister(at) : register_with_rules(&small_snippet, at, NULL)) == 0);
	}
	LEAVE();
}

FRAME void test(void)
{
	char *others = guarded(RANGES * RANGE_SIZE + PAGE), *at = others + RANGES / 2 * RANGE_SIZE;

	ENTER();
	register_between_captures(at);
	replace_in_turn(at);
	for (size_t i = 0; i < RANGES; i++)
		EXPECT(i == RANGES / 2 || register_framed(others + i * RANGE_SIZE, RANGE_SIZE, "other") == 0);
	expect_name(at - RANGE_SIZE, RANGE_SIZE, "other");
	replace_in_turn(at);
	LEAVE();
}
