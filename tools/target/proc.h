/* What /proc says of another process. */
#ifndef FUW_TARGET_PROC_H
#define FUW_TARGET_PROC_H

#include "target/target.h"

enum { THREAD_NAME_SIZE = 64 };

struct task {
	pid_t tid;
	char name[THREAD_NAME_SIZE]; /* empty when not known */
	const char *state;	     /* NULL in a core */
};

struct task_state {
	char letter; /* as in ps(1); 'X' for a thread that has gone */
	pid_t parent;
	bool is_kernel_thread, is_ending;
};

static inline bool task_has_ended(struct task_state state)
{
	return state.letter == 'Z' || state.letter == 'X';
}

struct task_state proc_state(pid_t pid, pid_t tid);

/* Also fills in the name and state of the thread, whose tid is set. */
struct task_state proc_describe(pid_t pid, struct task *thread);

/* The number after a key such as "Tgid:" in a thread's status, or a negative errno value. */
int64_t proc_status_number(pid_t tid, const char *key);

struct process_identity {
	pid_t own_pid; /* in its own namespace */
	uid_t user;    /* who owns the files that it makes */
	time_t start;
};

/* False if it has gone. */
bool proc_identify(pid_t pid, struct process_identity *identity);

/* The thread ids, main thread first, for free(). */
pid_t *proc_list_threads(pid_t pid, size_t *count);

/* Likewise, all processes. */
pid_t *proc_list_processes(size_t *count);

/* A thread's id in its own namespace. */
pid_t proc_own_tid(pid_t tid);

/* Whether every thread has ended, or is about to. */
bool proc_is_ending(pid_t pid);

/* The few registers that the kernel shows of a blocked thread. False if it runs. */
bool proc_blocked_registers(pid_t tid, uint16_t elf_machine, struct fuw_snapshot *snapshot);

bool proc_runs_32_bit_program(pid_t tid);

/* Where a link such as "exe" leads, for free(), or NULL. */
char *proc_link(pid_t tid, const char *name);

/* Yama's setting, or -1 without Yama. */
int proc_ptrace_scope(void);

#endif
