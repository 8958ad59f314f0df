#include <fastunwind.h>
#include <stdio.h>
#include <sys/mman.h>

int main(void)
{
	char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	fuw_page_cache_enable(true);
	printf("%d\n", fuw_readable(page, 4096));
	munmap(page, 4096);
	fuw_page_cache_flush(page, 4096);
	printf("%d\n", fuw_readable(page, 4096));
	return 0;
}
