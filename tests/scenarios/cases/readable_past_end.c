/* A page of a mapping that lies past the end of its file is not readable, also when the file shrinks later. */
// needs: api native
// once
#include "tests/scenarios/harness/harness.h"

void test(void)
{
	int fd = open("short", O_CREAT | O_RDWR | O_TRUNC, 0600);
	char *mapped = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE, fd, 0);

	NEED(mapped != MAP_FAILED);
	for (int cached = 0; cached < 2; cached++) {
		EXPECT(fuw_page_cache_enable(cached) == 0);
		NEED(pwrite(fd, "x", 1, 0) == 1);
		EXPECT(fuw_readable(mapped, PAGE) && !fuw_readable(mapped + PAGE, 1) &&
		       !fuw_readable(mapped, PAGE + 1));
		NEED(ftruncate(fd, 0) == 0);
		fuw_page_cache_flush(mapped, PAGE);
		EXPECT(!fuw_readable(mapped, 1));
	}
}
