/* The emulator really has the page size that was asked for, and readability changes exactly at such a page's edge. */
// needs: api aarch64
// once
#include "tests/scenarios/harness/harness.h"

void test(void)
{
	const char *const wanted = getenv("PAGE_KIB"), *const page = guarded(PAGE);

	NEED(PAGE == (wanted ? strtoul(wanted, NULL, 10) : 4) * KIB);
	EXPECT(fuw_readable(page, PAGE) && !fuw_readable(page - 1, 1) && !fuw_readable(page, PAGE + 1));
}
