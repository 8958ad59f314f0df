/* Asks the kernel whether a page can be read. Signal-safe. */
#ifndef FUW_SELF_SPACE_PROBE_H
#define FUW_SELF_SPACE_PROBE_H

#include <stdbool.h>
#include <stdint.h>

/* The smallest page of any machine. A larger one is just probed more than once. */
enum { PROBE_PAGE = 4096 };

/* Lasts for one capture, because a seccomp filter can arrive at any time. Starts zeroed. */
struct prober {
	uint8_t method;
	bool trusts_yes, trusts_no;
	bool is_in_a_hurry; /* see fuw_probe_next_pages() */
};

static inline uint64_t page_of(uint64_t address)
{
	return address & ~(uint64_t)(PROBE_PAGE - 1);
}

/* Uses the page cache, if the host has turned that on. */
bool fuw_page_is_readable(struct prober *prober, uint64_t address);

/*
 * The same, for the page above one that holds live frames, and on request for the one after it. Gives how many bytes
 * it has found readable. To see whether a filter answers for the kernel, it may use a call that succeeds, which takes a
 * sixth of the time of one that faults.
 */
uint64_t fuw_probe_next_pages(struct prober *prober, uint64_t page, bool wants_two);

#endif
