/* What a source tells of the processes that it samples. The converter turns these into a recording. */
#ifndef FUW_SOURCES_EVENT_H
#define FUW_SOURCES_EVENT_H

#include "target/target.h"

enum event_kind {
	EVENT_NONE,
	EVENT_FOUND, /* a thread that was already running; /proc has its mappings */
	EVENT_FORK,  /* a new thread, which may be the first of a new process */
	EVENT_EXEC,
	EVENT_NAME,
	EVENT_MAP,
	EVENT_EXIT,
	EVENT_SAMPLE, /* the thread has spent `weight` periods on a CPU */
	EVENT_WAIT,   /* it is off the CPU, with this stack, from now on */
	EVENT_RUN,    /* its wait is over */
	EVENT_LOST    /* the source had no room for `weight` events */
};

/* Addresses, innermost first. The first is exact and the others are return addresses. They need not be aligned. */
struct address_chain {
	const uint8_t *words;
	size_t count;
};

enum stack_form {
	STACK_NONE,
	STACK_COPY,    /* registers, and the top of the stack */
	STACK_CHAIN,   /* addresses that the kernel found by frame pointers */
	STACK_RECORDED /* walked inside the process */
};

struct event_stack {
	enum stack_form form;
	bool in_kernel;
	struct address_chain kernel; /* may be empty, also in the kernel */
	struct fuw_snapshot copy;    /* without a reader */
	struct address_chain chain;
	uint32_t recorded, stop; /* a stack of the recording, and its enum fuw_stop */
	uint32_t program;	 /* 0, or one more than the recording's process that it was taken in */
};

struct event {
	enum event_kind kind;
	pid_t pid, tid;
	pid_t parent_pid, parent_tid; /* of EVENT_FORK */
	uint64_t time_ns;
	uint64_t weight;
	uint64_t origin;	   /* the source's own mark */
	const char *name;	   /* the thread's, or NULL; with EVENT_MAP, the process's command line */
	int file_fd;		   /* the source's own: 0, or a descriptor of the mapped file */
	int namespace_fd, root_fd; /* likewise 0, or they keep the mounts of a container within reach */
	union {
		struct mapping mapping;
		struct event_stack stack;
	};
};

static inline bool event_has_stack(const struct event *event)
{
	return event->kind == EVENT_SAMPLE || event->kind == EVENT_WAIT;
}

static inline uint64_t chain_address(struct address_chain chain, size_t at)
{
	uint64_t address;

	__builtin_memcpy(&address, chain.words + at * sizeof address, sizeof address);
	return address;
}

#endif
