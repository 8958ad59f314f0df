/* Which thread holds the glibc mutex that another waits for. In doubt, none is named. */
#ifndef FUW_STACK_MUTEX_H
#define FUW_STACK_MUTEX_H

#include "stack/survey.h"

/* For a thread that was stopped in that system call. */
struct mutex_wait mutex_wait_of(struct survey *survey, uint16_t elf_machine, const struct fuw_snapshot *snapshot,
				uint64_t syscall);

/* Sets the owners and the deadlocks, which may span these processes. */
void find_mutex_owners(struct survey *surveys, size_t count);

#endif
