/* Single-threaded scenarios whose counts and verdicts are known. */
#include "tests/heap/subject.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-unix.Malloc, clang-analyzer-optin.portability.UnixAPI): leaks are the subject */
static void *volatile kept[8];
static __thread void *volatile kept_by_thread;

/* 11 blocks of 1023 bytes in all. */
SITE void use_each_call(void)
{
	void *aligned = NULL;

	free(used(malloc(0)));
	free(used(calloc(1, 2)));
	free(used(realloc(used(realloc(NULL, 1)), 4)));
	free(used(reallocarray(used(malloc(8)), 4, 4)));
	REQUIRE(posix_memalign(&aligned, 256, 32) == 0 && (uintptr_t)aligned % 256 == 0);
	free(aligned);
	free(used(aligned_alloc(64, 64)));
	free(used(memalign(512, 128)));
	free(used(valloc(256)));
	free(used(malloc(512)));
	free(NULL);
}

SITE void use_pvalloc(void)
{
	free(used(pvalloc(100)));
}

SITE void survive_failures(void)
{
	static volatile size_t huge = SIZE_MAX / 2;
	void *aligned;

	kept[0] = used(malloc(10));
	errno = 0;
	REQUIRE(!malloc(huge) && errno == ENOMEM);
	REQUIRE(!calloc(huge, 4) && !realloc(kept[0], huge) && posix_memalign(&aligned, 3, 8) == EINVAL);
	errno = EDOM;
	free(used(malloc(20)));
	REQUIRE(errno == EDOM);
}

static void family(void)
{
	use_each_call();
	survive_failures();
}

SITE void lose(void)
{
	for (int i = 0; i < 10; i++)
		used(malloc(100));
}

SITE void lose_large(void)
{
	used(malloc(1 << 20));
}

SITE void lose_list(void)
{
	void **head = NULL;

	for (int i = 0; i < 5; i++) {
		void **node = used(malloc(48));

		*node = head;
		head = used(node);
	}
}

SITE void lose_cycle(void)
{
	void **first = used(malloc(32)), **second = used(malloc(32));

	*first = second;
	*second = first;
	used(first);
}

/* The only pointer lies in a block that is then freed. */
SITE void lose_owner(void)
{
	void **owner = used(calloc(1, 4000));

	owner[300] = used(malloc(70));
	free(used(owner));
}

SITE void keep_middle(void)
{
	kept[0] = (char *)used(calloc(1, 200)) + 50;
}

SITE void keep(void)
{
	void **const mapped =
		mmap(NULL, 1 << 30, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	void **const chain = used(calloc(1, 300000));
	uint64_t *const counted = used(malloc(88));

	REQUIRE(mapped != MAP_FAILED);
	mapped[1 << 20] = used(malloc(1));
	chain[30000] = used(malloc(2));
	*counted = 80;
	kept[1] = chain;
	kept[2] = counted + 1;
	kept[3] = used(malloc(0));
	kept_by_thread = used(malloc(4));
}

__attribute__((destructor)) static void free_late(void)
{
	free(kept[7]);
}

SITE void keep_until_destructors(void)
{
	kept[7] = used(malloc(9));
}

static void verdicts(void)
{
	keep();
	keep_middle();
	keep_until_destructors();
	lose_large();
	lose_list();
	lose_cycle();
	lose_owner();
	lose();
}

SITE void keep_on_stack(void)
{
	void *volatile on_stack = used(malloc(33));

	exit(on_stack == NULL);
}

/* A page that cannot be read, within a block and within a mapping of a file that is too short. */
SITE void keep_guarded(void)
{
	const size_t page = (size_t)getpagesize();
	void **const block = used(memalign(page, 3 * page));

	block[2 * page / sizeof *block] = used(malloc(5));
	kept[0] = block;
	REQUIRE(mprotect((char *)block + page, page, PROT_NONE) == 0);
	REQUIRE(mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE, memfd_create("short", 0), 0) != MAP_FAILED);
}

/* 16 TiB, of which three pages are used. */
SITE void keep_far_apart(void)
{
	const size_t count = (size_t)1 << 41;
	void **const mapped = mmap(NULL, count * sizeof *mapped, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	REQUIRE(mapped != MAP_FAILED);
	mapped[12345678] = used(malloc(1));
	mapped[count / 3] = used(malloc(2));
	mapped[count - 1] = used(malloc(4));
}

SITE void before_peak(void)
{
	free(used(malloc(50000)));
	kept[0] = used(malloc(1000));
}

SITE void at_peak(void)
{
	for (int i = 1; i < 4; i++)
		kept[i] = used(malloc(20000));
}

SITE void after_peak(void)
{
	for (int i = 0; i < 4; i++)
		free(kept[i]);
	kept[0] = used(malloc(60999));
}

static void peak(void)
{
	before_peak();
	at_peak();
	after_peak();
}

SITE void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		free(used(malloc(1)));
	__asm__ volatile("");
}

static void repeat(void)
{
	for (uint64_t i = setting("ROUNDS", 1); i > 0; i--)
		recurse(30);
}

static void print_usable_size(void)
{
	printf("%zu\n", malloc_usable_size(used(malloc(1))));
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"family", family},
		{"pvalloc", use_pvalloc},
		{"verdicts", verdicts},
		{"stack", keep_on_stack},
		{"guarded", keep_guarded},
		{"peak", peak},
		{"repeat", repeat},
		{"usable", print_usable_size},
		{"lose", lose},
		{"sparse", keep_far_apart},
		{NULL, NULL},
	};

	return run_scenario(scenarios, argv[argc > 0]);
}
/* NOLINTEND(clang-analyzer-unix.Malloc, clang-analyzer-optin.portability.UnixAPI) */
