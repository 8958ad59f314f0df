/* The threads of a target and their stacks, each distinct stack kept once. */
#ifndef FUW_STACK_SURVEY_H
#define FUW_STACK_SURVEY_H

#include "common/index.h"
#include "symbolize/stack.h"
#include "target/proc.h"

/* A wait in futex(2), by glibc, that looks like one for a mutex. */
struct mutex_wait {
	uint64_t address; /* 0 for any other thread */
	uint32_t operation, value;
	bool is_timed;
};

struct surveyed_thread {
	struct task is;
	const char *problem; /* NULL, or why it was not stopped, as words joined by hyphens */
	struct mutex_wait wait;
	/* Both NULL unless it is certain which thread has that mutex. */
	const struct survey *owner_survey;
	struct surveyed_thread *owner;
	bool starts_deadlock; /* set in one thread of each cycle of owners */
	size_t group;
	size_t next; /* the group's next thread */
};

/* Threads with identical stacks. One without frames holds those whose stacks are not to be had. */
struct group {
	void **pcs;
	uint8_t *flags;
	struct stack_frame *frames;
	size_t count;
	uint32_t stop;
	size_t first, last, thread_count;
};

struct survey {
	struct target *target;
	pid_t pid;
	pid_t parent;	/* 0 unless it is shown as a descendant */
	pid_t left_out; /* 0, or a thread that is neither paused nor listed */
	char *program;	/* may be NULL */
	const char *core;
	bool is_cut_short;	    /* the core lacks its end, or the process ended meanwhile */
	struct stack_heading crash; /* its signal is NULL unless the first thread crashed */
	struct fuw_trace trace;	    /* the latest walk */
	struct surveyed_thread *threads;
	struct group *groups; /* in the order of their first threads */
	size_t thread_count, thread_capacity, group_count, group_capacity;
	struct index group_index;
	uint64_t examined_pc; /* the last one of a wait, and whether it lies in glibc's own locking */
	bool is_locking_code;
};

/* Takes the target over. */
void survey_start(struct survey *survey, struct target *target);

/* Once all threads are added. The target stays only if it is needed to find the owners of mutexes. */
void survey_finish(struct survey *survey);
void survey_free(struct survey *survey);

/* Walks into survey->trace, with whatever tables that takes. */
void survey_walk(struct survey *survey, const struct fuw_snapshot *snapshot);

/* Adds a thread whose stack is the latest walk, or which has none. Its frames can be named after the process ends. */
void survey_add(struct survey *survey, const struct surveyed_thread *thread, bool has_stack);

#endif
