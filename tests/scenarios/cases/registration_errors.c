/* Ranges that are empty, wrap, overlap or were never registered are refused, and errno is left alone. */
// needs: api
// once
#include "tests/scenarios/harness/harness.h"

static int register_code(const char *start, size_t length)
{
	return fuw_code_register(&(struct fuw_code){.size = sizeof(struct fuw_code), .start = start, .length = length});
}

static int register_stack(const char *start, size_t length)
{
	return fuw_stack_register(start, length);
}

static void check_ranges(int (*add)(const char *start, size_t length), int (*remove)(const void *start))
{
	char *area = guarded(4 * PAGE), *start = area + PAGE;

	errno = EDOM;
	EXPECT(add(start, 0) == -EINVAL && add(start, SIZE_MAX) == -EINVAL);
	EXPECT(remove(start) == -ENOENT);
	EXPECT(add(start, PAGE) == 0);
	EXPECT(add(start, PAGE) < 0 && add(start + PAGE - 1, 64) < 0 && add(area, PAGE + 1) < 0);
	EXPECT(add(area, 3 * PAGE) < 0);
	EXPECT(add(area, PAGE) == 0 && add(start + PAGE, PAGE) == 0);
	EXPECT(remove(start + 8) == -ENOENT);
	EXPECT(remove(start) == 0);
	EXPECT(remove(start) == -ENOENT);
	EXPECT(add(start, PAGE) == 0);
	EXPECT(errno == EDOM);
}

void test(void)
{
	check_ranges(register_stack, fuw_stack_unregister);
	check_ranges(register_code, fuw_code_unregister);
	EXPECT(fuw_code_register(&(struct fuw_code){.start = guarded(PAGE), .length = PAGE}) == -EINVAL);
}
