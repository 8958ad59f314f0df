#include "preload/heap/search/memory.h"

#include "core/arch/syscall.h"
#include "fastunwind.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

enum { WINDOW_PAGES = 512, SMALLEST_CHUNK = 256 << 10, FIRST_ITEMS = 64 };

/* Of another process, 256 MiB are kept. */
enum { COPIED_PAGES = 1 << 16 };

/* In /proc/PID/pagemap. */
#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)
#define PAGE_IS_OF_FILE (UINT64_C(1) << 61)
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

/* The ioctl PAGEMAP_SCAN of Linux 6.7, which older headers lack. */
struct page_scan {
	uint64_t size, flags, start, end, walk_end, found, found_room, most_pages;
	uint64_t inverted, all_of, any_of, reported;
};
#define SCAN_PAGES _IOWR('f', 16, struct page_scan)
enum { SCAN_PRESENT = 1 << 3, SCAN_SWAPPED = 1 << 4, SCAN_THRESHOLD = 16 << 20 };

struct memory_view {
	struct own_chunk chunk; /* the first, which this starts */
	struct own_chunk *last_chunk;
	enum search_state state;
	bool is_own;
	pid_t thread;
	int64_t pagemap, mem;
	uint64_t page_size;
	/* By page number, wrapped: the number plus 1 of a page that is known to be readable, or that was copied. */
	uint64_t *known_pages, known_mask;
	char (*copies)[PAGE_BYTES];
	struct address_range window;
	uint64_t states[WINDOW_PAGES];
};

void memory_fail(struct memory_view *memory, enum search_state reason)
{
	if (memory->state == SEARCH_DONE)
		memory->state = reason;
}

bool memory_has_failed(const struct memory_view *memory)
{
	return memory->state != SEARCH_DONE;
}

void *memory_scratch(struct memory_view *memory, size_t size)
{
	struct own_chunk *chunk = memory->last_chunk;

	size = round_up(size, 16);
	if (size > chunk->size - chunk->used) {
		uint64_t total = 0;

		for (; chunk; chunk = chunk->previous)
			total += chunk->size;

		const uint64_t bytes = round_up(sizeof *chunk + size + total / 8, SMALLEST_CHUNK);

		chunk = memory_has_failed(memory) ? NULL : raw_map(bytes);
		if (!chunk) {
			memory_fail(memory, SEARCH_NO_MEMORY);
			return NULL;
		}
		*chunk = (struct own_chunk){memory->last_chunk, bytes, sizeof *chunk};
		memory->last_chunk = chunk;
	}

	const uint64_t offset = atomic_load_explicit(&chunk->used, memory_order_relaxed);

	atomic_store_explicit(&chunk->used, offset + size, memory_order_relaxed);
	return (char *)chunk + offset;
}

void *memory_grow(struct memory_view *memory, void *array, size_t count, size_t item_size)
{
	if (array && (count < FIRST_ITEMS || count & (count - 1)))
		return array;

	void *const larger = memory_scratch(memory, (array ? 2 * count : FIRST_ITEMS) * item_size);

	return larger && array ? memcpy(larger, array, count * item_size) : larger;
}

const struct own_chunk *memory_last_chunk(const struct memory_view *memory)
{
	return memory->is_own ? memory->last_chunk : NULL;
}

/* /proc/self would show no memory once the main thread has ended. */
int64_t memory_open_file(const struct memory_view *memory, const char *name)
{
	char path[64] = "/proc/thread-self", digits[12] = "", *first = digits + sizeof digits - 1;

	for (pid_t rest = memory->thread; rest; rest /= 10)
		*--first = (char)('0' + rest % 10);
	stpcpy(memory->is_own ? path + strlen(path) : stpcpy(path + strlen("/proc/"), first), name);
	return RAW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

void memory_require(struct memory_view *memory, int64_t result)
{
	if (result == -EMFILE || result == -ENFILE)
		memory_fail(memory, SEARCH_NO_DESCRIPTOR);
	else if (result < 0)
		memory_fail(memory, memory->is_own ? SEARCH_NO_PROC : SEARCH_NO_ACCESS);
}

struct memory_view *memory_open(pid_t thread, uint64_t page_count)
{
	struct memory_view *const memory = raw_map(SMALLEST_CHUNK);
	uint64_t known_count = thread ? COPIED_PAGES : 1024;

	if (!memory)
		return NULL;
	memory->chunk = (struct own_chunk){NULL, SMALLEST_CHUNK, round_up(sizeof *memory, 16)};
	memory->last_chunk = &memory->chunk;
	memory->state = SEARCH_DONE;
	memory->is_own = !thread;
	memory->page_size = getauxval(AT_PAGESZ);
	memory->thread = thread;
	memory->pagemap = memory_open_file(memory, "/pagemap");
	memory->mem = memory_open_file(memory, "/mem");
	/* A process that has changed its user may not open these, and does without. */
	if (thread || memory->mem == -EMFILE)
		memory_require(memory, memory->mem);
	while (!thread && known_count < page_count)
		known_count *= 2;
	memory->known_mask = known_count - 1;
	memory->known_pages = memory_scratch(memory, known_count * sizeof *memory->known_pages);
	memory->copies = memory_scratch(memory, (thread ? known_count : 1) * sizeof *memory->copies);
	return memory;
}

enum search_state memory_close(struct memory_view *memory)
{
	const enum search_state state = memory->state;
	const int64_t fds[] = {memory->pagemap, memory->mem};

	for (size_t i = 0; i < sizeof fds / sizeof *fds; i++)
		if (fds[i] >= 0)
			RAW_SYSCALL(SYS_close, fds[i]);
	for (struct own_chunk *chunk = memory->last_chunk, *previous; chunk; chunk = previous) {
		previous = chunk->previous;
		raw_unmap(chunk, chunk->size);
	}
	return state;
}

/* This also reads what the program has protected. */
static bool read_through_file(const struct memory_view *memory, uint64_t address, void *copy, size_t size)
{
	return RAW_SYSCALL(SYS_pread64, memory->mem, copy, size, address) == (int64_t)size;
}

static bool can_load(struct memory_view *memory, uint64_t address)
{
	const uint64_t page = address / PAGE_BYTES;
	uint64_t *const known = &memory->known_pages[page & memory->known_mask];

	if (*known != page + 1 && !fuw_readable((const void *)address, 1))
		return false;
	*known = page + 1;
	return true;
}

bool memory_read(struct memory_view *memory, uint64_t address, void *copy, size_t size)
{
	if (!memory->is_own || size > PAGE_BYTES || !can_load(memory, address) || !can_load(memory, address + size - 1))
		return read_through_file(memory, address, copy, size);
	memcpy(copy, (const void *)address, size);
	return true;
}

const void *memory_keep(struct memory_view *memory, uint64_t address, size_t size)
{
	if (memory->is_own)
		return (const void *)address;

	void *const copy = memory_scratch(memory, size);

	if (copy && read_through_file(memory, address, copy, size))
		return copy;
	memory_fail(memory, SEARCH_NO_ACCESS);
	return NULL;
}

static const struct sparse *node_below(struct memory_view *memory, const struct sparse *node, size_t position)
{
	const void *const link = node->links[position];

	return link && !memory_has_failed(memory) ? memory_keep(memory, (uintptr_t)link, sizeof *node) : NULL;
}

void memory_visit(struct memory_view *memory, const struct sparse *root, leaf_visitor *visit, void *arg)
{
	for (uint64_t high = 0; high < SPARSE_LINKS; high++) {
		const struct sparse *const branch = node_below(memory, root, high);

		for (uint64_t middle = 0; branch && middle < SPARSE_LINKS; middle++) {
			const struct sparse *const twig = node_below(memory, branch, middle);

			for (uint64_t low = 0; twig && low < SPARSE_LINKS; low++)
				if (twig->links[low])
					visit(arg, (high * SPARSE_LINKS + middle) * SPARSE_LINKS + low,
					      (uintptr_t)twig->links[low]);
		}
	}
}

static const char *bytes_at(struct memory_view *memory, uint64_t address)
{
	const uint64_t page = address / PAGE_BYTES, position = memory->is_own ? 0 : page & memory->known_mask;

	if (memory->is_own && can_load(memory, address))
		return (const char *)address;
	if (memory->is_own || memory->known_pages[position] != page + 1) {
		const bool is_read = read_through_file(memory, page * PAGE_BYTES, memory->copies[position], PAGE_BYTES);

		if (!memory->is_own)
			memory->known_pages[position] = is_read ? page + 1 : 0;
		if (!is_read)
			return NULL;
	}
	return memory->copies[position] + address % PAGE_BYTES;
}

bool memory_knows_pages(const struct memory_view *memory)
{
	return memory->pagemap >= 0;
}

/* Without the page map, every page may have been written. */
static uint64_t state_of(struct memory_view *memory, uint64_t address)
{
	if (!range_holds(memory->window, address)) {
		const uint64_t first = address / memory->page_size;
		const int64_t size = RAW_SYSCALL(SYS_pread64, memory->pagemap, memory->states, sizeof memory->states,
						 first * sizeof *memory->states);

		for (size_t i = size < 0 ? 0 : (size_t)size / sizeof *memory->states; i < WINDOW_PAGES; i++)
			memory->states[i] = PAGE_IS_SWAPPED;
		memory->window =
			(struct address_range){first * memory->page_size, (first + WINDOW_PAGES) * memory->page_size};
	}
	return memory->states[(address - memory->window.start) / memory->page_size];
}

/* Reading a page of shared memory that does not exist would make it. */
static bool is_cached(const struct memory_view *memory, uint64_t address)
{
	uint8_t state = 0;

	return memory->is_own && RAW_SYSCALL(SYS_mincore, address & -memory->page_size, 1, &state) == 0 && state & 1;
}

bool memory_page_passes(struct memory_view *memory, uint64_t address, uint32_t filter)
{
	if (filter & PAGES_ALL)
		return true;

	const uint64_t state = state_of(memory, address);

	if (!(state & PAGE_IS_PRESENT))
		return state & PAGE_IS_SWAPPED || (filter & PAGES_CACHED_TOO && is_cached(memory, address));
	if (state & PAGE_IS_OF_FILE)
		return !(filter & PAGES_NOT_FILES);
	return state & PAGE_IS_EXCLUSIVE || !(filter & PAGES_NOT_INHERITED);
}

/* The page map takes a second for each unused TiB, and a sanitizer reserves twenty. */
static void skip_unused(const struct memory_view *memory, struct address_range *rest)
{
	uint64_t found[3] = {rest->end};
	struct page_scan scan = {.size = sizeof scan,
				 .start = rest->start,
				 .end = round_up(rest->end, memory->page_size),
				 .found = (uintptr_t)found,
				 .found_room = 1,
				 .most_pages = 1,
				 .any_of = SCAN_PRESENT | SCAN_SWAPPED,
				 .reported = SCAN_PRESENT | SCAN_SWAPPED};

	if (RAW_SYSCALL(SYS_ioctl, memory->pagemap, SCAN_PAGES, &scan) >= 0)
		rest->start = found[0] < rest->end ? found[0] : rest->end;
}

const char *memory_next_part(struct memory_view *memory, struct address_range *rest, uint32_t filter,
			     struct address_range *part)
{
	while (rest->start < rest->end) {
		const uint64_t page_end = (rest->start | (PAGE_BYTES - 1)) + 1;

		*part = (struct address_range){rest->start, page_end < rest->end ? page_end : rest->end};
		rest->start = part->end;

		const char *const bytes =
			memory_page_passes(memory, part->start, filter) ? bytes_at(memory, part->start) : NULL;

		if (bytes)
			return bytes;
		if (rest->start == memory->window.end && rest->end - rest->start > SCAN_THRESHOLD)
			skip_unused(memory, rest);
	}
	return NULL;
}
