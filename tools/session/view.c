#include "session/view.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A process under `ulimit -f` could make only a small file. Our own limit may be higher. */
static void enlarge(const struct view *view)
{
	uint64_t size = SHARED_FIRST_VIEW;

	for (uint32_t next = 1; next < SHARED_VIEWS && size < view->wanted_size; next++)
		size = shared_view_size(next);
	if (size > view->header->file_size && ftruncate(view->fd, (off_t)size) == 0)
		(void)!pwrite(view->fd, &size, sizeof size, offsetof(struct shared_header, file_size));
}

static void place(struct view *view, void *start, size_t mapped)
{
	view->header = start;
	view->mapped = mapped;
	view->bytes = (char *)start + SHARED_HEADER_SIZE;
	view->size = (mapped < view->wanted_size ? mapped : view->wanted_size) - SHARED_HEADER_SIZE;
}

bool view_open(struct view *view, int fd, bool is_writable)
{
	struct stat status;
	void *start = MAP_FAILED;

	/* The seal keeps the program from cutting the file short under us. */
	errno = fd < 0 ? EMFILE : EPROTO;
	if (fd >= 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && fstat(fd, &status) == 0 &&
	    status.st_size >= SHARED_FIRST_VIEW)
		/* A private mapping that is never written shows every change, and does not count as a writer. */
		start = mmap(NULL, SHARED_FIRST_VIEW, is_writable ? PROT_READ | PROT_WRITE : PROT_READ,
			     is_writable ? MAP_SHARED : MAP_PRIVATE, fd, 0);
	*view = (struct view){.fd = fd};
	if (start == MAP_FAILED) {
		if (fd >= 0)
			close(fd);
		return false;
	}

	const uint64_t wanted_size = ((const struct shared_header *)start)->wanted_size;

	view->wanted_size = wanted_size > SHARED_HEADER_SIZE ? wanted_size : SHARED_HEADER_SIZE;
	place(view, start, SHARED_FIRST_VIEW);
	enlarge(view);
	return true;
}

void view_close(struct view *view)
{
	if (!view->header)
		return;
	munmap(view->header, view->mapped);
	close(view->fd);
	*view = (struct view){0};
}

bool view_update(struct view *view)
{
	const uint64_t reached = view->header->reached;
	struct stat status;

	if (reached <= view->mapped || fstat(view->fd, &status) != 0 || reached > (uint64_t)status.st_size)
		return true;

	void *const start = mremap(view->header, view->mapped, reached, MREMAP_MAYMOVE);

	if (start != MAP_FAILED)
		place(view, start, reached);
	return start != MAP_FAILED;
}

bool view_write(const struct view *view, size_t offset, const void *bytes, size_t size)
{
	return SHARED_HEADER_SIZE + offset + size <= view->header->file_size &&
	       pwrite(view->fd, bytes, size, (off_t)(SHARED_HEADER_SIZE + offset)) == (ssize_t)size;
}

/* The kernel refuses this seal while anybody has a mapping that can write. */
bool view_is_deserted(const struct view *view)
{
	return fcntl(view->fd, F_ADD_SEALS, F_SEAL_WRITE) == 0;
}
