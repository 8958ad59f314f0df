#include "preload/heap/trace/allocator.h"

#include "core/arch/syscall.h"
#include "fastunwind.h"
#include "preload/heap/store/blocks.h"
#include "preload/heap/trace/tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define FIND(name) (allocator.name = (__typeof__(allocator.name))dlsym(RTLD_NEXT, #name))

/* In the word before a block of glibc's. */
enum { CHUNK_IS_MAPPED = 2, CHUNK_IN_THREAD_HEAP = 4 };

/* After each block, the arena has at least a free chunk's head. What comes next may be a mapping of the program's. */
enum { CHUNK_HEAD_BYTES = 24 };

extern void *__curbrk;

struct allocator allocator;
_Alignas(16) char early_memory[EARLY_BYTES];

void *early_malloc(size_t size)
{
	static _Atomic size_t used;

	if (size >= EARLY_BYTES)
		return NULL;

	const size_t rounded = (size | 15) + 1, offset = atomic_fetch_add(&used, rounded);

	return offset + rounded <= EARLY_BYTES ? early_memory + offset : NULL;
}

struct address_range module_range(const void *address)
{
	struct fuw_module module = {.size = sizeof module};

	return fuw_module_find(address, &module) == 0 ? (struct address_range){module.start, module.end}
						      : (struct address_range){0, 0};
}

void *next_definition(void *_Atomic *found, const char *name)
{
	if (!*found)
		*found = dlsym(RTLD_NEXT, name);
	return *found;
}

static void describe_module(void)
{
	struct fuw_module module = {.size = sizeof module};

	if (fuw_module_find((const void *)allocator.malloc, &module) != 0 || !module.path)
		return;

	const char *const slash = strrchr(module.path, '/');

	allocator.module = (struct address_range){module.start, module.end};
	allocator.is_dedicated = strstr(slash ? slash : module.path, "malloc") != NULL;
	if (range_holds(allocator.module, (uintptr_t)gnu_get_libc_version()))
		allocator.kind = ALLOCATOR_GLIBC;
}

bool allocator_find(void)
{
	static __thread volatile bool is_finding __attribute__((tls_model("initial-exec")));
	const int saved_errno = errno;

	if (allocator.is_found || is_finding)
		return !is_finding;
	is_finding = true;
	allocator.unsampled_malloc = FIND(malloc);
	FIND(calloc);
	FIND(realloc);
	FIND(free);
	FIND(posix_memalign);
	FIND(aligned_alloc);
	FIND(memalign);
	FIND(valloc);
	FIND(pvalloc);
	FIND(malloc_usable_size);
	FIND(mmap);
	FIND(munmap);
	FIND(mremap);
	FIND(mprotect);
	FIND(sbrk);
	FIND(brk);
	describe_module();
	allocator.first_break = (uint64_t)RAW_SYSCALL(SYS_brk, 0);
	allocator.is_found = true;
	is_finding = false;
	errno = saved_errno;
	return true;
}

void allocator_check_order(void)
{
	const void *const first = dlsym(RTLD_DEFAULT, "malloc");
	const ElfW(Sym) *symbol = NULL;
	Dl_info found;

	/* An executable that only takes the address of malloc() has an undefined symbol with a value. */
	if (range_holds(module_range(&allocator), (uintptr_t)first) ||
	    !dladdr1(first, &found, (void **)&symbol, RTLD_DL_SYMENT) || !symbol || symbol->st_shndx == SHN_UNDEF)
		return;
	if (range_holds(module_range((const void *)getauxval(AT_ENTRY)), (uintptr_t)first)) {
		tracer_add_blind_spot(BLIND_MALLOC_IN_PROGRAM);
		return;
	}
	strncat(tracer.figures->other_allocator, found.dli_fname, sizeof tracer.figures->other_allocator - 1);
	tracer_add_blind_spot(BLIND_MALLOC_AHEAD);
}

/*
 * glibc maps and unmaps by calls that we cannot replace. It never unmaps what its main arena maps when brk() fails, so
 * that is the only such memory which can be marked for good. The search checks the heaps of threads itself.
 */
void allocator_note_pages(enum allocator_kind kind, uint64_t address, uint64_t size)
{
	const uint64_t start = without_tag(address);

	if (kind == ALLOCATOR_LATE || kind == ALLOCATOR_SECOND ||
	    (start >= allocator.first_break && start < (uintptr_t)__curbrk))
		return;

	const uint64_t flags = kind == ALLOCATOR_GLIBC ? ((const uint64_t *)address)[-1] : CHUNK_IN_THREAD_HEAP;

	if (flags & CHUNK_IS_MAPPED)
		return;
	if (flags & CHUNK_IN_THREAD_HEAP)
		page_set_add(&inventory.arena_signs, (struct address_range){start, start + 1});
	else
		page_set_add(&inventory.arenas, (struct address_range){start, start + size + CHUNK_HEAD_BYTES});
}
