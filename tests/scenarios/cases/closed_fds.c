/* A daemon closes every descriptor and opens its own under those numbers. Captures must not touch them. */
#include <sys/stat.h>

#include "tests/scenarios/harness/harness.h"

enum { FIRST = 3, FILES = 16, CLOSED = 1024 };

static void close_all(void)
{
	for (int fd = FIRST; fd < CLOSED; fd++)
		close(fd);
}

FRAME void test(void)
{
	struct stat before[FILES], after;

	ENTER();
	close_all();
	check_below(3, "before closing");
	close_all();
	for (int i = 0; i < FILES; i++) {
		NEED(open(".", O_TMPFILE | O_RDWR, 0600) == FIRST + i);
		NEED(pwrite(FIRST + i, "mine", 4, 0) == 4 && fstat(FIRST + i, &before[i]) == 0);
	}
	in_thread(checking_thread, "new thread");
	check_below(3, "after closing");
	for (int i = 0; i < FILES; i++) {
		EXPECT(fstat(FIRST + i, &after) == 0 && after.st_ino == before[i].st_ino);
		EXPECT(after.st_size == 4 && lseek(FIRST + i, 0, SEEK_CUR) == 0);
	}
	LEAVE();
}
