/* Fails the case when the heap is used during a trace. Static programs compile this with -DWRAPPED. */
#include "tests/scenarios/harness/harness.h"

static void note_heap_call(const char *name)
{
	if (tracing)
		fail("wrong: %s was called during a trace", name);
}

#ifdef SANITIZED
/* The sanitizer must keep its allocator, and offers hooks instead. */
void __sanitizer_malloc_hook(const volatile void *block, size_t size)
{
	(void)block, (void)size;
	note_heap_call("malloc");
}

void __sanitizer_free_hook(const volatile void *block)
{
	(void)block;
	note_heap_call("free");
}
#else

#if defined(WRAPPED)
#define OURS(name) __wrap_##name
#define THEIRS(name) __real_##name
#elif defined(__GLIBC__)
#define OURS(name) name
#define THEIRS(name) __libc_##name
#else
#define OURS(name) name
#define THEIRS(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#endif

#if defined(WRAPPED) || defined(__GLIBC__)
void *THEIRS(malloc)(size_t size);
void *THEIRS(calloc)(size_t count, size_t size);
void *THEIRS(realloc)(void *block, size_t size);
void *THEIRS(memalign)(size_t alignment, size_t size);
void THEIRS(free)(void *block);
#define ALIGNED THEIRS(memalign)
#else
#define ALIGNED THEIRS(aligned_alloc)
#endif

void *OURS(malloc)(size_t size)
{
	note_heap_call("malloc");
	return THEIRS(malloc)(size);
}

void *OURS(calloc)(size_t count, size_t size)
{
	note_heap_call("calloc");
	return THEIRS(calloc)(count, size);
}

void *OURS(realloc)(void *block, size_t size)
{
	note_heap_call("realloc");
	return THEIRS(realloc)(block, size);
}

void OURS(free)(void *block)
{
	note_heap_call("free");
	THEIRS(free)(block);
}

void *OURS(memalign)(size_t alignment, size_t size)
{
	note_heap_call("memalign");
	return ALIGNED(alignment, size);
}

void *OURS(aligned_alloc)(size_t alignment, size_t size)
{
	return OURS(memalign)(alignment, size);
}

int OURS(posix_memalign)(void **block, size_t alignment, size_t size)
{
	*block = OURS(memalign)(alignment, size);
	return *block ? 0 : ENOMEM;
}

void *OURS(valloc)(size_t size)
{
	return OURS(memalign)(PAGE, size);
}

void *OURS(pvalloc)(size_t size)
{
	return OURS(memalign)(PAGE, (size + PAGE - 1) / PAGE * PAGE);
}
#endif
