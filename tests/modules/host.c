/*
 * usage: host HOW FILE JOB
 * Loads code in some way, and goes main, outer_step, middle_step, inner_step, where it does the job.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

typedef void step(const char *job);
extern step middle_step __attribute__((weak));

static volatile int sink;

static int copy_into(int fd, const char *path)
{
	const int from = open(path, O_RDONLY | O_CLOEXEC);

	while (sendfile(fd, from, NULL, 1 << 20) > 0)
		continue;
	close(from);
	return fd;
}

/* As is done for huge pages: the copy is anonymous, or lies in a file of its own. */
static int move_code(struct dl_phdr_info *program, size_t size, void *to_file)
{
	const ElfW(Phdr) *code = program->dlpi_phdr;
	const size_t mask = (size_t)getpagesize() - 1;

	while (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
		code++;

	const size_t start = (program->dlpi_addr + code->p_vaddr) & ~mask;
	const int fd = to_file ? memfd_create("code", MFD_CLOEXEC) : -1;

	size = (program->dlpi_addr + code->p_vaddr + code->p_memsz - start + mask) & ~mask;
	if (to_file && ftruncate(fd, (off_t)size) != 0)
		abort();

	char *copy =
		mmap(NULL, size, PROT_READ | PROT_WRITE, to_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, fd, 0);

	memcpy(copy, (const void *)start, size);
	__builtin___clear_cache(copy, copy + size);
	mprotect(copy, size, PROT_READ | PROT_EXEC);
	return mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)start) != MAP_FAILED;
}

static step *load(const char *path)
{
	return (step *)dlsym(dlopen(path, RTLD_NOW), "middle_step");
}

static step *load_from_memfd(const char *file)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/self/fd/%d", copy_into(memfd_create("library", MFD_CLOEXEC), file));
	return load(path);
}

/* As the loaders of JNI libraries do. */
static step *load_and_remove(const char *file, bool leaves_another)
{
	char path[] = "./unpacked-XXXXXX";

	close(copy_into(mkstemp(path), file));

	step *found = load(path);

	unlink(path);
	if (leaves_another)
		close(copy_into(creat(path, 0700), "impostor.so"));
	return found;
}

__attribute__((noinline, noclone)) static void outer_step(step *next, const char *job)
{
	next(job);
	sink++;
}

int main(int argc, char **argv)
{
	const char *how = argv[1], *file = argv[2];
	step *next = middle_step;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	alarm(300);
	if (strcmp(how, "exec-memfd") == 0)
		fexecve(copy_into(memfd_create("program", MFD_CLOEXEC), file),
			(char *[]){"host", "plain", "", argv[3], NULL}, environ);
	if (strncmp(how, "move", strlen("move")) == 0)
		dl_iterate_phdr(move_code, strstr(how, "-to-file"));
	if (strcmp(how, "load") == 0)
		next = load(file);
	if (strcmp(how, "load-memfd") == 0)
		next = load_from_memfd(file);
	if (strcmp(how, "delete") == 0 || strcmp(how, "replace") == 0)
		next = load_and_remove(file, *how == 'r');
	outer_step(next, argv[argc - 1]);
	return sink - 1;
}
