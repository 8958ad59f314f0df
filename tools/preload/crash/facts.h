/*
 * What a dying process tells `fastunwind run`. It connects only as it dies, so until then it holds no descriptor of
 * ours. It sends these packets:
 *
 *	REQUEST_CRASH, with struct crash_facts as its text
 *	the lines of its raw report
 *	for an uncaught exception, struct exception_facts and, once that is answered, the lines of the throw's raw trace
 *
 * Then it shuts its side down, and waits to be looked at until the connection is closed.
 */
#ifndef FUW_PRELOAD_CRASH_FACTS_H
#define FUW_PRELOAD_CRASH_FACTS_H

#include <stdbool.h>
#include <stdint.h>

enum { CONTEXT_WORDS = 57, INSTRUCTION_MAX = 15 };

struct crash_facts {
	uint64_t context[CONTEXT_WORDS]; /* the start of the ucontext, with the general registers of either machine */
	uint8_t instruction[INSTRUCTION_MAX];
	uint8_t instruction_size; /* as many bytes at the pc as could be read */
};

enum { EXCEPTION_TEXT_MAX = 16384 };

/* The mangled type follows, and the message. */
struct exception_facts {
	char zero; /* which no line starts with */
	bool has_message;
	uint32_t type_size;
};

#endif
