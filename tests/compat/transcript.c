/* Prints what libunwind's calls say of some stacks, in a form that is the same from run to run. */
#include "tests/compat/expect.h"
#include "tests/compat/libunwind_api.h"
#include "tests/compat/shapes.h"

#include <dlfcn.h>

extern char __executable_start[], etext[];

static void print_address(const char *label, unw_word_t address)
{
	Dl_info module = {0};

	dladdr((void *)address, &module);
	printf(" %s=%lx", label, address - (unw_word_t)module.dli_fbase);
}

static APART void print_stack(void)
{
	unw_context_t context;
	unw_cursor_t cursor;
	unw_word_t pc, sp, cfa, offset;
	int status;

	unw_getcontext(&context);
	EXPECT(unw_init_local(&cursor, &context) == 0);
	do {
		/* Before any other call: those make libunwind change its answer. */
		printf("signal=%d", unw_is_signal_frame(&cursor) > 0);

		unw_cursor_t copy = cursor;
		unw_proc_info_t info;
		char name[64] = "";

		EXPECT(!unw_get_reg(&cursor, UNW_REG_IP, &pc) && !unw_get_reg(&cursor, UNW_REG_SP, &sp));
		EXPECT(!unw_get_reg(&cursor, UNW_X86_64_CFA, &cfa) && !unw_get_proc_info(&copy, &info));
		print_address("pc", pc);
		printf(" cfa=%ld sp=%ld", cfa - sp, interrupted_context ? 0 : sp - (unw_word_t)&context);
		print_address("start", info.start_ip);
		print_address("end", info.end_ip);
		print_address("lsda", info.lsda);
		print_address("handler", info.handler);
		status = unw_get_proc_name(&cursor, name, sizeof name, &offset);
		/* libunwind names libc's inner functions after a neighbour, or since 1.7 from a separate debug file. */
		if ((pc >= (unw_word_t)__executable_start && pc < (unw_word_t)etext) ||
		    (UNW_VERSION_MINOR < 7 && !status && pc - offset == info.start_ip))
			printf(" name=%d,%s+%lx", status, name, status ? 0 : offset);
		puts("");
	} while ((status = unw_step(&cursor)) > 0);
	EXPECT(!unw_get_reg(&cursor, UNW_REG_IP, &pc));
	printf("end=%d pc=%lx\n", status, pc);
}

static APART void print_others(void)
{
	unw_context_t context;
	unw_cursor_t cursor;
	unw_proc_info_t info;
	unw_save_loc_t place;
	unw_word_t pc, value;

	printf("policy=%d", unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_PER_THREAD));
	printf(" size=%d", unw_set_cache_size(unw_local_addr_space, 1024, 0));
	unw_flush_cache(unw_local_addr_space, 0, 0);
	EXPECT(!unw_get_proc_info_by_ip(unw_local_addr_space, (unw_word_t)descend + 1, &info, NULL));
	EXPECT(info.start_ip == (unw_word_t)descend && unw_get_accessors(unw_local_addr_space)->access_mem);

	/* The cursor goes on after a call that only libunwind serves. */
	unw_getcontext(&context);
	EXPECT(!unw_init_local(&cursor, &context) && unw_step(&cursor) > 0 && unw_step(&cursor) > 0);
	EXPECT(!unw_get_save_loc(&cursor, UNW_X86_64_RBX, &place) && place.type == UNW_SLT_MEMORY);
	EXPECT(!unw_get_reg(&cursor, UNW_X86_64_RBX, &value) && value == *(unw_word_t *)place.u.addr);
	EXPECT(unw_step(&cursor) > 0 && !unw_get_reg(&cursor, UNW_REG_IP, &pc));
	print_address("pc", pc);
	puts("");
}

/* Has its caller's caller go on, as if the caller had returned that value. */
static APART void return_twice(long value)
{
	unw_context_t context;
	unw_cursor_t cursor;

	unw_getcontext(&context);
	EXPECT(!unw_init_local(&cursor, &context) && unw_step(&cursor) > 0 && unw_step(&cursor) > 0);
	EXPECT(!unw_set_reg(&cursor, UNW_X86_64_RAX, value));
	unw_resume(&cursor);
}

static APART long is_left_early(void)
{
	return_twice(42);
	return puts("not reached");
}

int main(void)
{
	long (*volatile call)(void) = is_left_early;
	volatile long double third = 1;

	descend(45, print_stack);
	descend_and_raise(3, print_stack);
	descend(4, print_others);
	printf("resumed=%ld", call());
	printf(" third=%.20Lf\n", third / 3);
	return 0;
}
