#include "preload/heap/trace/allocator.h"

#include "fastunwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

#define FIND(name) (allocator.name = (__typeof__(allocator.name))dlsym(RTLD_NEXT, #name))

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

static void describe_module(void)
{
	struct fuw_module module = {.size = sizeof module};

	if (fuw_module_find((const void *)allocator.malloc, &module) != 0 || !module.path)
		return;

	const char *const slash = strrchr(module.path, '/');

	allocator.module = (struct range){module.start, module.end};
	allocator.is_dedicated = strstr(slash ? slash : module.path, "malloc") != NULL;
}

bool allocator_find(void)
{
	static __thread volatile bool is_finding __attribute__((tls_model("initial-exec")));
	const int saved_errno = errno;

	if (allocator.is_found || is_finding)
		return !is_finding;
	is_finding = true;
	FIND(malloc);
	FIND(calloc);
	FIND(realloc);
	FIND(free);
	FIND(posix_memalign);
	FIND(aligned_alloc);
	FIND(memalign);
	FIND(valloc);
	FIND(pvalloc);
	FIND(mmap);
	FIND(munmap);
	describe_module();
	allocator.is_found = true;
	is_finding = false;
	errno = saved_errno;
	return true;
}

bool allocator_is_in_executable(void)
{
	const ElfW(Sym) *symbol = NULL;
	Dl_info first, ours;

	/* An executable that only takes the address of malloc() has an undefined symbol with a value. */
	return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT) &&
	       dladdr(&allocator, &ours) && first.dli_fbase != ours.dli_fbase && symbol &&
	       symbol->st_shndx != SHN_UNDEF;
}
