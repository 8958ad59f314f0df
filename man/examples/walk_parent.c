/* A child process walks the stack of its parent, which waits for it. Build with -D_GNU_SOURCE. */
#include <fastunwind-snapshot.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static size_t read_parent(void *arg, uint64_t address, void *buffer, size_t size)
{
	const struct iovec here = {buffer, size}, there = {(void *)address, size};
	const ssize_t got = process_vm_readv(getppid(), &here, 1, &there, 1, 0);

	(void)arg;
	return got > 0 ? (size_t)got : 0;
}

/* After fork(), the child's modules lie where the parent's do. For any other process, read /proc/PID/maps. */
static bool load_module(void *unwinder, uint64_t address)
{
	struct fuw_module module = {.size = sizeof module};

	if (fuw_module_find((const void *)address, &module) == 0) {
		const struct fuw_mapping mapping = {.size = sizeof mapping, .path = module.path, .bias = module.bias};

		fuw_unwinder_add(unwinder, &mapping);
	}
	return false;
}

static int walk_parent(const ucontext_t *context)
{
	void *pcs[64];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = 64, .context = context};
	const struct fuw_snapshot snapshot = {.size = sizeof snapshot, .read = read_parent};
	struct fuw_module module = {.size = sizeof module};
	struct fuw_unwinder *unwinder;

	if (fuw_unwinder_create(NULL, &unwinder) != 0)
		return 1;
	fuw_unwinder_set_loader(unwinder, load_module, unwinder);
	fuw_unwinder_walk(unwinder, &snapshot, &trace);
	for (size_t i = 0; i < trace.count; i++)
		if (fuw_unwinder_find(unwinder, (uintptr_t)pcs[i], &module) == 0)
			printf("%s+0x%" PRIxPTR "\n", module.path, (uintptr_t)pcs[i] - module.bias);
	puts(fuw_stop_name(trace.stop));
	fuw_unwinder_destroy(unwinder);
	return fflush(stdout) != 0;
}

__attribute__((noinline)) static void have_child_walk(void)
{
	ucontext_t context;

	/* Where Yama is in force, this lets our descendants read our memory. */
	prctl(PR_SET_PTRACER, getpid());
	getcontext(&context);
	if (fork() == 0)
		_exit(walk_parent(&context));
	wait(NULL);
}

int main(void)
{
	have_child_walk();
	return 0;
}
