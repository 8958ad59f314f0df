/* What the kernel says of this process's threads. Signal-safe. */
#ifndef FUW_SELF_THREADS_TASKS_H
#define FUW_SELF_THREADS_TASKS_H

#include <stdbool.h>
#include <sys/types.h>

struct task_list;

/* Gives 0 or a negative errno value. */
int fuw_tasks_list(struct task_list **list);

/* The lowest thread id above `after`, or 0. */
pid_t fuw_tasks_next(const struct task_list *list, pid_t after);

void fuw_tasks_free(struct task_list *list);

bool fuw_task_has_ended(pid_t pid, pid_t tid);

#endif
