#include "tests/scenarios/harness/filter.h"

#include <stdio.h>
#include <sys/prctl.h>

/* From the kernel's linux/filter.h and linux/seccomp.h, which musl-gcc does not offer. */
enum { LOAD_NUMBER = 0x20, JUMP_IF_EQUAL = 0x15, RETURN = 0x06, MODE_FILTER = 2, MAX_INSTRUCTIONS = 64 };
enum action { ACTION_TRAP = 0x30000, ACTION_ERRNO = 0x50000, ACTION_ALLOW = 0x7fff0000 };

struct instruction {
	uint16_t code;
	uint8_t if_true, if_false;
	uint32_t operand;
};

struct filter {
	uint16_t count;
	struct instruction *instructions;
};

static void add(struct filter *filter, uint16_t code, uint8_t if_false, uint32_t operand)
{
	NEED(filter->count < MAX_INSTRUCTIONS);
	filter->instructions[filter->count++] = (struct instruction){code, 0, if_false, operand};
}

static void answer(struct filter *filter, const long *numbers, size_t count, uint32_t action)
{
	add(filter, LOAD_NUMBER, 0, 0);
	for (size_t i = 0; i < count; i++) {
		add(filter, JUMP_IF_EQUAL, 1, (uint32_t)numbers[i]);
		add(filter, RETURN, 0, action);
	}
}

static void install(struct filter *filter, uint32_t otherwise)
{
	add(filter, RETURN, 0, otherwise);
	NEED(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, MODE_FILTER, filter) == 0);
}

void refuse_calls(const long *numbers, size_t count, int error)
{
	struct instruction instructions[MAX_INSTRUCTIONS];
	struct filter filter = {0, instructions};

	answer(&filter, numbers, count, ACTION_ERRNO | (uint32_t)error);
	install(&filter, ACTION_ALLOW);
}

/* fail() may allocate, which takes system calls. */
static void on_forbidden_call(int signo, siginfo_t *info, void *uc)
{
	char line[64];
	int length = snprintf(line, sizeof line, "wrong: made system call %d\n", info->si_syscall);

	(void)signo, (void)uc;
	_exit(write(STDOUT_FILENO, line, (size_t)length) < 0 ? 2 : 1);
}

void allow_only_calls(const long *numbers, size_t count)
{
	static const long verdicts[] = {SYS_write, SYS_exit, SYS_exit_group, SYS_rt_sigreturn};
	struct instruction instructions[MAX_INSTRUCTIONS];
	struct filter filter = {0, instructions};

	on_signal(SIGSYS, on_forbidden_call, 0);
	answer(&filter, verdicts, COUNT(verdicts), ACTION_ALLOW);
	answer(&filter, numbers, count, ACTION_ALLOW);
	install(&filter, ACTION_TRAP);
}

struct task {
	void *(*body)(void *), *arg;
};

static atomic_int confined_threads;

static FRAME void *run_confined(void *task)
{
	ENTER();
	((struct task *)task)->body(((struct task *)task)->arg);
	confined_threads--;
	return (void *)syscall(SYS_exit, 0);
}

void start_confined(void *(*body)(void *), void *arg)
{
	struct task *task = malloc(sizeof *task);

	NEED(task);
	*task = (struct task){body, arg};
	confined_threads++;
	start_thread(run_confined, task, NULL, 0);
}

void wait_for_confined(void)
{
	while (confined_threads)
		usleep(1000);
}
