/* The threads of a target and their stacks, each distinct stack kept once. */
#ifndef FUW_STACK_SURVEY_H
#define FUW_STACK_SURVEY_H

#include "common/index.h"
#include "symbolize/stack.h"
#include "target/modules.h"

enum { THREAD_NAME_SIZE = 64 };

struct thread {
	pid_t tid;
	char name[THREAD_NAME_SIZE]; /* empty when not known */
	const char *state;	     /* NULL in a core */
	const char *problem;	     /* NULL, or why it was not stopped, as words joined by hyphens */
	size_t group;
	size_t next; /* the group's next thread */
};

/* Threads with identical stacks. One without frames holds those whose stacks are not to be had. */
struct group {
	void **pcs;
	uint8_t *flags;
	size_t count;
	uint32_t stop;
	size_t first, last, thread_count;
};

struct survey {
	struct target target;
	struct modules modules;
	pid_t pid;
	char *program; /* may be NULL */
	const char *core;
	bool is_cut_short;
	struct stack_heading crash; /* its signal is NULL unless the first thread crashed */
	struct fuw_trace trace;	    /* the latest walk */
	struct thread *threads;
	struct group *groups; /* in the order of their first threads */
	size_t thread_count, thread_capacity, group_count, group_capacity;
	struct index group_index;
};

/* Once the target of a zeroed survey is filled in. */
void survey_start(struct survey *survey, const struct search *search);
void survey_free(struct survey *survey);

/* Walks into survey->trace. */
void survey_walk(struct survey *survey, const struct fuw_snapshot *snapshot);

/* After a walk that stopped without a rule: derives rules, or else allows the fallback. True if another may pay. */
bool survey_derive_rules(struct survey *survey);

/* Adds a thread whose stack is the latest walk, or which has none. */
void survey_add(struct survey *survey, const struct thread *thread, bool has_stack);

/* An address within the code of a frame: a call may be its module's last instruction. */
static inline uint64_t address_inside(const void *pc, uint8_t flags)
{
	return (uintptr_t)pc - !(flags & (FUW_FRAME_INTERRUPTED | FUW_FRAME_SIGNAL));
}

#endif
