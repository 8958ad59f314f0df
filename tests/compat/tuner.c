/* A plugin for loader.c that brings libunwind with it, and takes it away again. */
#include "tests/compat/expect.h"
#include "tests/compat/libunwind_api.h"

int run(const char *what)
{
	unw_context_t context;
	unw_cursor_t cursor;
	unw_save_loc_t place;

	EXPECT(!unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_GLOBAL));
	unw_flush_cache(unw_local_addr_space, 0, 0);
	unw_getcontext(&context);
	EXPECT(!unw_init_local(&cursor, &context) && unw_step(&cursor) > 0);
	EXPECT(!unw_get_save_loc(&cursor, UNW_REG_IP, &place) && unw_step(&cursor) > 0);
	return printf("%s: %d\n", what, *(void **)place.u.addr == __builtin_return_address(0)) < 0;
}
