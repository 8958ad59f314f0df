/* usage: sandboxed kill|trap|fail|allow. Gives socket(2) that fate, then opens a library, forks and runs a program. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned fate_of(const char *word)
{
	switch (*word) {
	case 'k':
		return SECCOMP_RET_KILL_PROCESS;
	case 't':
		return SECCOMP_RET_TRAP;
	case 'f':
		return SECCOMP_RET_ERRNO | EACCES;
	default:
		return SECCOMP_RET_ALLOW;
	}
}

int main(int argc, char **argv)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, fate_of(argv[argc - 1])),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	int status = -1;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) != 0)
		return 1;
	if (!dlopen("libm.so.6", RTLD_NOW))
		return 2;
	if (fork() == 0)
		_exit(execlp("echo", "echo", "started", NULL));
	wait(&status);
	printf("status %d, more children: %d\n", status, wait(NULL) > 0);
	return status != 0;
}
