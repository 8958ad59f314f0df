/* A call through NULL, a pointer to nothing and a pointer to data. The trace has the bad pc and all its callers. */
#include "tests/scenarios/harness/harness.h"

static int faults;

static FRAME void on_fault(int signo, siginfo_t *info, void *uc)
{
	(void)signo, (void)info;
	PUSH(shim_caller);
	PUSH(call_pointer_return);
	CHECK_SIGNAL(uc, shim_where);
	POP(2);
	faults++;
	CONTEXT_PC(uc) = (intptr_t)call_pointer_return;
	CONTEXT_SP(uc) += CALL_PUSHES;
}

FRAME void test(void)
{
	static _Alignas(16) char data[64];
	const struct rubbish pointers[] = {{NULL, "NULL"},
					   {UNMAPPED, "a pointer to nothing"},
					   {data, "a pointer to data"},
					   {guarded(PAGE), "a pointer to anonymous memory"}};

	ENTER();
	on_signal(SIGSEGV, on_fault, 0);
	for (size_t i = 0; i < COUNT(pointers); i++) {
		shim_where = pointers[i].name;
		call_pointer(pointers[i].value);
	}
	NEED(faults == COUNT(pointers));
	LEAVE();
}
