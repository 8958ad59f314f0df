/* Built with -s -rdynamic, so that only exported functions have names. Each prints the name that it is given. */
#define UNW_LOCAL_ONLY
#include "tests/compat/expect.h"

#include <libunwind.h>

APART void name_caller(void)
{
	unw_context_t context;
	unw_cursor_t cursor;
	unw_word_t offset;
	char name[64];

	unw_getcontext(&context);
	EXPECT(unw_init_local(&cursor, &context) == 0 && unw_step(&cursor) > 0);
	puts(unw_get_proc_name(&cursor, name, sizeof name, &offset) == -UNW_ENOINFO ? "none" : name);
}

APART void exported(void)
{
	name_caller();
}

static APART void after_exported(void)
{
	name_caller();
}

/* Assembly often gives a symbol no size. */
__asm__(".text; .globl sizeless; .type sizeless, %function; sizeless:");

static APART void at_sizeless(void)
{
	name_caller();
}

static APART void after_sizeless(void)
{
	name_caller();
}

int main(void)
{
	exported();
	after_exported();
	at_sizeless();
	after_sizeless();
	return 0;
}
