/*
 * Code is registered and unregistered while other threads capture through their own, and from a context inside the
 * code that changes.
 */
// needs: api
// once
#include "tests/scenarios/harness/harness.h"

enum { THREADS = 2, CHANGES = 5000 };

static char *changing;
static atomic_bool done;
static atomic_int ready;

static void capture_in_changing_code(void)
{
	static __thread void *stack[64];
	void *pcs[8];
	ucontext_t uc = {0};
	struct fuw_module module = {.size = sizeof module};
	struct fuw_trace trace = {
		.size = sizeof trace, .pcs = pcs, .max = COUNT(pcs), .context = &uc, .options = FUW_OPTION_NO_FALLBACK};

	CONTEXT_PC(&uc) = (intptr_t)changing + 12;
	CONTEXT_SP(&uc) = (intptr_t)stack;
	EXPECT(fuw_capture(&trace) == 0 && trace.count == 1);
	EXPECT(fuw_module_find(changing, &module) == -ENOENT || !strcmp(module.code_name, "changing"));
}

static FRAME void *capture(void *at)
{
	shim *code = emit(&large_snippet, at);

	ENTER();
	EXPECT(register_with_rules(&large_snippet, at, "steady") == 0);
	code(checking_callee, NULL);
	ready++;
	while (!done) {
		code(checking_callee, NULL);
		capture_in_changing_code();
	}
	LEAVE();
	return NULL;
}

void test(void)
{
	pthread_t threads[THREADS];

	changing = (char *)emit(&small_snippet, guarded(PAGE));
	for (int i = 0; i < THREADS; i++)
		threads[i] = start_thread(capture, guarded(PAGE), NULL, 0);
	while (ready < THREADS)
		usleep(1000);
	for (int i = 0; i < CHANGES; i++) {
		EXPECT(register_with_rules(&small_snippet, changing, "changing") == 0);
		EXPECT(fuw_code_unregister(changing) == 0);
	}
	done = true;
	for (int i = 0; i < THREADS; i++)
		join_thread(threads[i]);
}
