#include "self/threads/request.h"

#include "core/arch/syscall.h"
#include "core/base/sleep.h"

#include <stdatomic.h>

/*
 * FREE -> OWNED -> ASKED -> FILLING -> ANSWERED -> FREE, where the asked thread makes the third and fourth move.
 * An owner that gives up goes from ASKED to FREE, or from FILLING to ABANDONED, which the asked thread frees.
 * ASKED carries the thread's id, so that a thread cannot take a request that was reused for another.
 */
enum { FREE, OWNED, FILLING, ANSWERED, ABANDONED, ASKED_BASE };

/* <linux/futex.h> is not among musl's headers. */
enum { WAIT_PRIVATE = 128, WAKE_PRIVATE = 129 };

enum { BLOCK_REQUESTS = 64, FRAME_BYTES = sizeof(void *) + sizeof(uint8_t) };

/* Every buffer has room for this many frames. Only those of that size are kept for the next request. */
enum { USUAL_CAPACITY = 1024 };

/* Blocks are added as callers multiply, and never removed. */
static struct block {
	struct block *_Atomic next;
	struct thread_request requests[BLOCK_REQUESTS];
} first_block;

static uint32_t asked_of(int64_t tid)
{
	return ASKED_BASE + (uint32_t)tid;
}

static bool move(struct thread_request *request, uint32_t from, uint32_t to)
{
	return request->state == from && atomic_compare_exchange_strong(&request->state, &from, to);
}

static struct block *block_after(struct block *block)
{
	struct block *next = block->next, *added = next ? NULL : raw_map(sizeof *block);

	if (added && atomic_compare_exchange_strong(&block->next, &next, added))
		return added;
	if (added)
		raw_unmap(added, sizeof *added);
	return next;
}

static struct thread_request *claim(void)
{
	for (struct block *block = &first_block; block; block = block_after(block))
		for (size_t i = 0; i < BLOCK_REQUESTS; i++)
			if (move(&block->requests[i], FREE, OWNED))
				return &block->requests[i];
	return NULL;
}

static void drop_buffer(struct thread_request *request)
{
	if (request->pcs)
		raw_unmap(request->pcs, request->capacity * FRAME_BYTES);
	request->pcs = NULL;
	request->capacity = 0;
}

/* For whoever holds the request alone. */
static void set_free(struct thread_request *request)
{
	if (request->capacity > USUAL_CAPACITY)
		drop_buffer(request);
	request->state = FREE;
}

struct thread_request *fuw_request_post(pid_t tid, size_t max)
{
	struct thread_request *request = claim();

	if (!request)
		return NULL;
	if (request->capacity < max) {
		const size_t capacity = max > USUAL_CAPACITY ? max : USUAL_CAPACITY;

		drop_buffer(request);
		request->pcs = raw_map(capacity * FRAME_BYTES);
		if (!request->pcs) {
			set_free(request);
			return NULL;
		}
		request->flags = (uint8_t *)(request->pcs + capacity);
		request->capacity = capacity;
	}
	request->max = max;
	request->state = asked_of(tid);
	return request;
}

bool fuw_request_wait(struct thread_request *request, int64_t timeout_ns)
{
	const struct timespec timeout = timespec_of(timeout_ns);
	const uint32_t state = request->state;

	if (state != ANSWERED)
		RAW_SYSCALL(SYS_futex, &request->state, WAIT_PRIVATE, state, &timeout);
	return request->state == ANSWERED;
}

void fuw_request_release(struct thread_request *request)
{
	const uint32_t state = request->state;

	/* The asked thread only moves forwards, so if both of these fail it has answered. */
	if ((state >= ASKED_BASE && move(request, state, OWNED)) || !move(request, FILLING, ABANDONED))
		set_free(request);
}

void fuw_requests_answer(request_filler *fill, const void *context)
{
	const uint32_t asked = asked_of(RAW_SYSCALL(SYS_gettid, 0));

	for (struct block *block = &first_block; block; block = block->next) {
		for (size_t i = 0; i < BLOCK_REQUESTS; i++) {
			struct thread_request *request = &block->requests[i];

			if (!move(request, asked, FILLING))
				continue;
			fill(request, context);
			if (move(request, FILLING, ANSWERED))
				RAW_SYSCALL(SYS_futex, &request->state, WAKE_PRIVATE, 1);
			else
				set_free(request);
		}
	}
}
