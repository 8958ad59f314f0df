#include "preload/common/shared.h"

#include "core/arch/syscall.h"

#include <errno.h>
#include <sys/resource.h>

/* The smallest view that covers a size of the file, or SHARED_VIEWS. */
static uint32_t view_for(uint64_t size)
{
	uint32_t view = 0;

	while (view < SHARED_VIEWS && shared_view_size(view) < size)
		view++;
	return view;
}

/* A larger file than the limit would raise SIGXFSZ. Gives 0 if not even the first view is allowed. */
static uint64_t allowed_size(uint64_t wanted)
{
	struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
	uint64_t size = shared_view_size(view_for(wanted));

	RAW_SYSCALL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
	while (size > limit.rlim_cur)
		size /= 2;
	return size < SHARED_FIRST_VIEW ? 0 : size;
}

int shared_create(struct shared_memory *memory, size_t capacity)
{
	const uint64_t wanted = capacity + SHARED_HEADER_SIZE, size = allowed_size(wanted);
	const int fd =
		size ? (int)RAW_SYSCALL(SYS_memfd_create, SHARED_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING) : -EFBIG;
	int64_t result = fd < 0 ? fd : RAW_SYSCALL(SYS_ftruncate, fd, size);

	if (result == 0)
		result = RAW_SYSCALL(SYS_mmap, 0, SHARED_FIRST_VIEW, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (result < 0) {
		if (fd >= 0)
			RAW_SYSCALL(SYS_close, fd);
		return (int)result;
	}
	RAW_SYSCALL(SYS_madvise, result, SHARED_FIRST_VIEW, MADV_DONTDUMP);

	struct shared_header *const header = (struct shared_header *)result;

	header->wanted_size = wanted;
	header->file_size = size;
	header->reached = SHARED_FIRST_VIEW;
	memory->views[0] = (char *)result;
	return fd;
}

void shared_close(struct shared_memory *memory)
{
	memory->latest = 0;
	for (uint32_t view = 0; view < SHARED_VIEWS; view++) {
		char *const start = atomic_exchange(&memory->views[view], NULL);

		if (start)
			raw_unmap(start, shared_view_size(view));
	}
}

static char *map_view(struct shared_memory *memory, uint32_t view)
{
	char *const first = memory->views[0], *other = NULL;

	/* A view inherits the flags of the first, so this keeps it from using up the program's locked memory. */
	RAW_SYSCALL(SYS_munlock, first, SHARED_FIRST_VIEW);

	/* With an old size of 0, the pages are mapped a second time. */
	const int64_t start = RAW_SYSCALL(SYS_mremap, first, 0, shared_view_size(view), MREMAP_MAYMOVE);

	if (start < 0)
		return NULL;
	if (atomic_compare_exchange_strong(&memory->views[view], &other, (char *)start))
		return (char *)start;
	raw_unmap((void *)start, shared_view_size(view));
	return other;
}

void *shared_grow(struct shared_memory *memory, size_t end)
{
	struct shared_header *const header = (struct shared_header *)memory->views[0];
	const uint32_t view = end < SIZE_MAX / 2 ? view_for(end + SHARED_HEADER_SIZE) : SHARED_VIEWS;

	if (!header || view == SHARED_VIEWS || shared_view_size(view) > header->file_size)
		return NULL;

	char *const start = memory->views[view] ? memory->views[view] : map_view(memory, view);

	if (!start)
		return NULL;
	for (uint64_t reached = header->reached; reached < shared_view_size(view);)
		if (atomic_compare_exchange_weak(&header->reached, &reached, shared_view_size(view)))
			break;
	for (uint32_t latest = memory->latest; latest < view;)
		if (atomic_compare_exchange_weak(&memory->latest, &latest, view)) {
			/* The contents stay. Otherwise the resident size would count them once for each view. */
			RAW_SYSCALL(SYS_madvise, memory->views[latest], shared_view_size(latest), MADV_DONTNEED);
			break;
		}
	return start + SHARED_HEADER_SIZE;
}
