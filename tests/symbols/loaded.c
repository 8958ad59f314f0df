/* loaded WAY LIBRARY: loads the library in an unusual way, and prints a stack that passes through it. */
#include <fastunwind-symbols.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static _Noreturn void fail(const char *condition, int line)
{
	fprintf(stderr, "line %d: %s\n", line, condition);
	exit(1);
}

static void print(void)
{
	EXPECT(fuw_print_stack(STDOUT_FILENO) == 0);
}

/* As those do who move code to huge pages. The headers go with it, as when they share its segment. */
__attribute__((no_sanitize("address"))) static void make_anonymous(const void *code)
{
	struct fuw_module module = {.size = sizeof module};
	const uintptr_t page = (uintptr_t)getpagesize();

	EXPECT(fuw_module_find(code, &module) == 0);

	const size_t size = ((uintptr_t)code / page + 1) * page - module.start;
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t i = 0; i < size; i++)
		copy[i] = ((const volatile char *)module.start)[i];
	EXPECT(mprotect(copy, size, PROT_READ | PROT_EXEC) == 0);
	EXPECT(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)module.start) != MAP_FAILED);
}

int main(int argc, char **argv)
{
	EXPECT(argc == 3);

	const char *way = argv[1], *path = argv[2];
	char own_path[32];
	int fd = -1;

	if (strncmp(way, "memfd", 5) == 0) {
		fd = memfd_create("library", 0);
		EXPECT(sendfile(fd, open(path, O_RDONLY), NULL, 1 << 30) > 0 && unlink(path) == 0);
		snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", fd);
		path = own_path;
	}

	void *library = dlopen(path, RTLD_NOW);

	EXPECT(library);

	void (*exported)(void (*)(void)) = dlsym(library, "exported");

	if (strcmp(way, "memfd-moved") == 0)
		EXPECT(dup(fd) >= 0 && close(fd) == 0);
	else if (strcmp(way, "memfd-closed") == 0)
		EXPECT(close(fd) == 0);
	else if (strcmp(way, "deleted") == 0)
		EXPECT(unlink(path) == 0);
	else if (strcmp(way, "replaced") == 0)
		EXPECT(rename("impostor.so", path) == 0);
	if (strcmp(way, "copied") == 0) {
		make_anonymous((const void *)exported);
		EXPECT(rename(path, "moved.so") == 0);
	}
	exported(print);
	return 0;
}
