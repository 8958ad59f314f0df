#include "preload/heap/search/pages.h"

#include "fastunwind.h"
#include "preload/heap/own_memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

enum { WINDOW_PAGES = 512 };

/* In /proc/PID/pagemap. */
#define PAGE_IS_PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

/* The ioctl PAGEMAP_SCAN of Linux 6.7, which older headers lack. */
struct page_scan {
	uint64_t size, flags, start, end, walk_end, found, found_room, most_pages;
	uint64_t inverted, all_of, any_of, reported;
};
#define SCAN_PAGES _IOWR('f', 16, struct page_scan)
enum { SCAN_PRESENT = 1 << 3, SCAN_SWAPPED = 1 << 4, SCAN_THRESHOLD = 16 << 20 };

struct pages {
	int64_t maps, pagemap;
	bool has_failed;
	uint64_t page_size;
	uint64_t readable_page; /* the last that was probed, plus 1 */
	size_t text_at, text_size;
	char text[8192];
	struct range window;
	uint64_t states[WINDOW_PAGES];
};

/* /proc/self shows no memory once the main thread has ended, and Linux before 3.17 has nothing else. */
static int64_t open_either(const char *path, const char *older)
{
	const int64_t fd = RAW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 ? fd : RAW_SYSCALL(SYS_openat, AT_FDCWD, older, O_RDONLY | O_CLOEXEC);
}

struct pages *pages_open(void)
{
	struct pages *const pages = own_map(sizeof *pages);

	if (!pages)
		return NULL;
	pages->page_size = getauxval(AT_PAGESZ);
	pages->maps = open_either("/proc/thread-self/maps", "/proc/self/maps");
	pages->pagemap = open_either("/proc/thread-self/pagemap", "/proc/self/pagemap");
	return pages;
}

bool pages_close(struct pages *pages)
{
	const bool has_failed = pages->has_failed;

	RAW_SYSCALL(SYS_close, pages->maps);
	RAW_SYSCALL(SYS_close, pages->pagemap);
	raw_unmap(pages, sizeof *pages);
	return !has_failed;
}

/* 0 at the end. */
static char next_character(struct pages *pages)
{
	if (pages->text_at == pages->text_size) {
		const int64_t size = RAW_SYSCALL(SYS_read, pages->maps, pages->text, sizeof pages->text);

		pages->has_failed |= size < 0;
		if (size <= 0)
			return 0;
		pages->text_at = 0;
		pages->text_size = (size_t)size;
	}
	return pages->text[pages->text_at++];
}

/* Reads one character beyond it. */
static uint64_t read_hexadecimal(struct pages *pages)
{
	for (uint64_t number = 0;;) {
		const char digit = next_character(pages);

		if (digit >= '0' && digit <= '9')
			number = number << 4 | (uint64_t)(digit - '0');
		else if (digit >= 'a' && digit <= 'f')
			number = number << 4 | (uint64_t)(digit - 'a' + 10);
		else
			return number;
	}
}

/* The line is "PERMISSIONS OFFSET DEVICE INODE NAME". */
static enum mapping_kind kind_of(const char *line)
{
	const char *name = line;

	for (int field = 0; field < 4; field++) {
		name += strcspn(name, " ");
		name += strspn(name, " ");
	}
	if (strncmp(line, "---", 3) == 0)
		return MAPPING_GUARD;
	if (strncmp(line, "rw", 2) != 0 || (line[3] == 's' && strcmp(name, "/dev/zero (deleted)") != 0))
		return MAPPING_OTHER;
	if (strcmp(name, "[heap]") == 0)
		return MAPPING_BREAK;
	return strcmp(name, "[stack]") == 0 ? MAPPING_MAIN_STACK : MAPPING_DATA;
}

bool pages_next_mapping(struct pages *pages, struct mapping *mapping)
{
	char line[128] = "", character;
	size_t length = 0;

	mapping->range.start = read_hexadecimal(pages);
	mapping->range.end = read_hexadecimal(pages);
	while ((character = next_character(pages)) && character != '\n')
		if (length < sizeof line - 1)
			line[length++] = character;
	mapping->kind = kind_of(line);
	return mapping->range.end != 0;
}

bool pages_can_read(struct pages *pages, uint64_t address)
{
	const uint64_t page = address / PAGE_BYTES + 1;

	if (page != pages->readable_page && !fuw_readable((const void *)address, 1))
		return false;
	pages->readable_page = page;
	return true;
}

/* Programs reserve far more than they use. Without the page map, every page may have been used. */
static bool was_used(struct pages *pages, uint64_t address)
{
	if (!range_holds(pages->window, address)) {
		const uint64_t first = address / pages->page_size;
		const int64_t size = RAW_SYSCALL(SYS_pread64, pages->pagemap, pages->states, sizeof pages->states,
						 first * sizeof *pages->states);

		if (size < (int64_t)sizeof pages->states)
			memset(pages->states, 0xff, sizeof pages->states);
		pages->window = (struct range){first * pages->page_size, (first + WINDOW_PAGES) * pages->page_size};
	}
	return pages->states[(address - pages->window.start) / pages->page_size] & PAGE_IS_PRESENT_OR_SWAPPED;
}

/* Takes from a range that is not empty what lies in its first page. */
static struct range take_page(struct range *rest)
{
	const uint64_t start = rest->start, page_end = (start | (PAGE_BYTES - 1)) + 1;

	rest->start = page_end < rest->end ? page_end : rest->end;
	return (struct range){start, rest->start};
}

/* The page map takes a second for each unused TiB, and a sanitizer reserves twenty. */
static void skip_unused(const struct pages *pages, struct range *rest)
{
	uint64_t found[3] = {rest->end};
	struct page_scan scan = {.size = sizeof scan,
				 .start = rest->start,
				 .end = rest->end,
				 .found = (uintptr_t)found,
				 .found_room = 1,
				 .most_pages = 1,
				 .any_of = SCAN_PRESENT | SCAN_SWAPPED,
				 .reported = SCAN_PRESENT | SCAN_SWAPPED};

	if (RAW_SYSCALL(SYS_ioctl, pages->pagemap, SCAN_PAGES, &scan) >= 0)
		rest->start = found[0] < rest->end ? found[0] : rest->end;
}

bool pages_next_used(struct pages *pages, struct range *rest, struct range *part)
{
	while (rest->start < rest->end) {
		*part = take_page(rest);
		if (was_used(pages, part->start) && pages_can_read(pages, part->start))
			return true;
		if (rest->start == pages->window.end && rest->end - rest->start > SCAN_THRESHOLD)
			skip_unused(pages, rest);
	}
	return false;
}
