/* fuw_readable() on each kind of page and range, without and with the page cache. By default it remembers nothing. */
// needs: api
// once
#include "tests/scenarios/harness/harness.h"

enum { SIZE = 512 * KIB };

static void protect(char *page, int protection)
{
	NEED(mprotect(page, PAGE, protection) == 0);
	fuw_page_cache_flush(page, PAGE);
}

static void check_ranges(void)
{
	char *start = guarded(3 * PAGE), *end = start + 3 * PAGE, local = 0;

	fuw_page_cache_flush(NULL, SIZE_MAX);
	EXPECT(fuw_readable(&local, 1) && fuw_readable("text", 5) && fuw_readable((void *)test, 1));
	EXPECT(fuw_readable(start, 3 * PAGE) && fuw_readable(end - 1, 1) && fuw_readable(start + 3, 1));
	EXPECT(!fuw_readable(start - 1, 1) && !fuw_readable(start - 1, 2) && !fuw_readable(end - 1, 2));
	EXPECT(!fuw_readable(NULL, 1) && !fuw_readable(UNMAPPED, 1) && !fuw_readable(NON_CANONICAL, 1));
	EXPECT(!fuw_readable((void *)-1, 1) && !fuw_readable((void *)-1, 2) && !fuw_readable((void *)-PAGE, PAGE));
	EXPECT(!fuw_readable(start, SIZE_MAX) && !fuw_readable(start + 16, SIZE_MAX - 7));
	EXPECT(!fuw_readable(&local, SIZE_MAX) && !fuw_readable(start, SIZE_MAX / 4));
	EXPECT(fuw_readable(start, 0) && fuw_readable(NULL, 0));
	protect(start + PAGE, PROT_NONE);
	EXPECT(!fuw_readable(start, 3 * PAGE) && fuw_readable(start, PAGE) && fuw_readable(end - PAGE, PAGE));
	protect(start + PAGE, PROT_READ);
	EXPECT(fuw_readable(start, 3 * PAGE));
	NEED(munmap(start + PAGE, PAGE) == 0);
	fuw_page_cache_flush(start + PAGE, PAGE);
	EXPECT(!fuw_readable(start + PAGE, 1));
}

static FRAME void *check_own_guards(void *stack)
{
	checking_thread("a thread that learns its bounds");
	EXPECT(fuw_readable(&stack, sizeof stack));
	EXPECT(!fuw_readable((char *)stack - 1, 1) && !fuw_readable((char *)stack + SIZE, 1));
	return NULL;
}

static void check_all(void)
{
	char *stack = guarded(SIZE);

	check_ranges();
	join_thread(start_thread(check_own_guards, stack, stack, SIZE));
}

void test(void)
{
	char *page = guarded(PAGE);

	errno = EDOM;
	for (int i = 0; i < 4; i++) {
		NEED(mprotect(page, PAGE, i % 2 ? PROT_READ : PROT_NONE) == 0);
		WATCHED(EXPECT(fuw_readable(page, PAGE) == i % 2 && errno == EDOM));
	}
	check_all();
	EXPECT(fuw_page_cache_enable(true) == 0);
	check_all();
}
