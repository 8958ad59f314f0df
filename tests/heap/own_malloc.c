/* A program whose allocator is part of its executable, and which leaks. */
#include <stddef.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
	return __libc_malloc(size);
}

int main(void)
{
	return malloc(1) == NULL; /* NOLINT(clang-analyzer-unix.Malloc) */
}
