/* The exception that is ending the process, for a crash report. */
#ifndef FUW_THROW_UNCAUGHT_H
#define FUW_THROW_UNCAUGHT_H

#include <stdbool.h>
#include <stddef.h>

typedef const char *what_call(const void *exception);

struct uncaught {
	const char *type_name;	  /* mangled */
	const char *message;	  /* from the runtime's own what(), the text of a thrown char *, or NULL */
	what_call *programs_what; /* NULL, or a what() that may do anything, and so was not called */
	const void *exception;	  /* its argument */
	void *const *pcs;	  /* the stack of the first throw */
	size_t count;
};

/*
 * False unless the calling thread is inside std::terminate(), with a current exception that the hook has seen.
 * It takes no lock and no heap.
 */
bool fuw_find_uncaught(struct uncaught *uncaught);

#endif
