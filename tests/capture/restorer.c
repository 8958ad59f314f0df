/* Prints the flags of a signal's trampoline that has no CFI: when it is the last frame, and then in whole stacks. */
#include <fastunwind.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HAS_RESTORER = 0x04000000, MAX_FRAMES = 32 };

/* As the kernel has it. */
struct kernel_action {
	void (*handler)(int signo);
	uint64_t flags;
	const char *restorer;
	uint64_t mask;
};

extern const char bare_restorer[];
__asm__(".text; .p2align 4; nop; bare_restorer: mov $15, %rax; syscall; .p2align 4");

static size_t room = 2;
static volatile uint8_t seen;

static void capture(int signo)
{
	void *pcs[MAX_FRAMES];
	uint8_t flags[MAX_FRAMES];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .flags = flags, .max = room};

	(void)signo;
	seen = fuw_capture(&trace) == 0 && pcs[1] == bare_restorer ? flags[1] : 0;
}

int main(void)
{
	const struct kernel_action action = {capture, HAS_RESTORER, bare_restorer, 0};

	syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, sizeof action.mask);
	for (int round = 0; round < 3; round++, room = MAX_FRAMES) {
		raise(SIGUSR1);
		printf("%d", seen);
	}
	return 0;
}
