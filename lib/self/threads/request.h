/*
 * A request for another thread's stack. Its memory is ours and is never unmapped under a thread that answers, so a
 * late answer touches nothing of the caller's. Signal-safe.
 */
#ifndef FUW_SELF_THREADS_REQUEST_H
#define FUW_SELF_THREADS_REQUEST_H

#include "fastunwind.h"

struct thread_request {
	_Atomic uint32_t state; /* a futex */
	size_t capacity;	/* of pcs and flags */
	void **pcs;
	uint8_t *flags;
	size_t max;	     /* the frames wanted */
	size_t first, count; /* the answer, within pcs */
};

/* Posts a request for the thread to find. NULL when there is no memory. */
struct thread_request *fuw_request_post(pid_t tid, size_t max);

/* True once it is answered. May return early. */
bool fuw_request_wait(struct thread_request *request, int64_t timeout_ns);

/* Gives it up, answered or not. */
void fuw_request_release(struct thread_request *request);

typedef void request_filler(struct thread_request *request, const void *context);

/* Answers every request for this thread, because signals that are sent together may arrive as one. */
void fuw_requests_answer(request_filler *fill, const void *context);

#endif
