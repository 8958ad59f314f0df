/* Uses the context of _Unwind_Backtrace() as a cursor, which LLVM's libunwind allows. Also a library for loader.c. */
#include <stdint.h>
#include <stdio.h>
#include <unwind.h>

int unw_get_reg(void *cursor, int number, uintptr_t *value);

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *unused)
{
	enum { INSTRUCTION_POINTER = -1 };
	uintptr_t pc = 0;

	(void)unused;
	unw_get_reg(context, INSTRUCTION_POINTER, &pc);
	printf("%03x %d\n", (unsigned)pc & 4095, pc == _Unwind_GetIP(context));
	return _URC_NO_REASON;
}

int run(const char *unused)
{
	(void)unused;
	printf("result %d\n", _Unwind_Backtrace(visit, NULL));
	return 0;
}

int main(void)
{
	return run(NULL);
}
