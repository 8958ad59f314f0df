#include "self/space/probe.h"

#include "core/arch/host.h"
#include "core/arch/syscall.h"
#include "core/base/compiler.h"
#include "fastunwind.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/uio.h>

enum probe_method { BY_SIGNAL_MASK, BY_FUTEX, BY_COPY, NO_METHOD };
enum answer { NO, YES, REFUSED };
enum { FUTEX_COMPARE_AND_REQUEUE_PRIVATE = 4 | 128, SIGNAL_MASK_BYTES = 8 };

/* In the kernel's half on every machine. */
static const uint64_t never_readable = UINT64_C(0xfffffffffff00000);

/* Each of these calls reads the address and then does nothing. */
static enum answer ask(enum probe_method method, uint64_t address)
{
	int64_t result, if_readable;
	uint64_t word;

	if (method == BY_SIGNAL_MASK) {
		result = RAW_SYSCALL(SYS_rt_sigprocmask, -1, address, 0, SIGNAL_MASK_BYTES);
		if_readable = -EINVAL;
	} else if (method == BY_FUTEX) {
		result = RAW_SYSCALL(SYS_futex, address, FUTEX_COMPARE_AND_REQUEUE_PRIVATE, 0, 0, &word, 1);
		if_readable = result ? -EAGAIN : 0;
	} else {
		const struct iovec here = {&word, sizeof word}, there = {(void *)address, sizeof word};

		result = RAW_SYSCALL(SYS_process_vm_readv, RAW_SYSCALL(SYS_gettid, 0), &here, 1, &there, 1, 0);
		if_readable = sizeof word;
	}
	return result == if_readable ? YES : result == -EFAULT ? NO : REFUSED;
}

static _Atomic bool signal_mask_has_said_no;

/* With NULL for its set of signals the call succeeds. Only a later filter that looks at that argument can pass this. */
static bool can_say_no(const struct prober *prober)
{
	const bool is_mask = prober->method == BY_SIGNAL_MASK;

	if (is_mask && prober->is_in_a_hurry && atomic_load_explicit(&signal_mask_has_said_no, memory_order_relaxed))
		return RAW_SYSCALL(SYS_rt_sigprocmask, -1, 0, 0, SIGNAL_MASK_BYTES) == 0;

	const bool says_no = ask(prober->method, never_readable) == NO;

	if (is_mask && says_no != atomic_load_explicit(&signal_mask_has_said_no, memory_order_relaxed))
		atomic_store_explicit(&signal_mask_has_said_no, says_no, memory_order_relaxed);
	return says_no;
}

/* A filter can fake any result, so an answer counts only from a method that can also give the other one. */
static NEVER_INLINE enum answer probe(struct prober *prober, uint64_t page)
{
	/* Valgrind reports the other two as errors of the program. */
	if (prober->method < BY_COPY && host_is_valgrind())
		prober->method = BY_COPY;
	for (; prober->method < NO_METHOD; prober->method++, prober->trusts_yes = prober->trusts_no = false) {
		/* Not the page's first byte, which may be NULL. */
		const enum answer answer = ask(prober->method, page + 8);

		if (answer == YES && (prober->trusts_yes || can_say_no(prober))) {
			prober->trusts_yes = true;
			return YES;
		}
		if (answer == NO && (prober->trusts_no || ask(prober->method, (uintptr_t)&never_readable) == YES)) {
			prober->trusts_no = true;
			return NO;
		}
	}
	return REFUSED;
}

/* An entry of the page cache is the page's number, the low bits of the epoch when it was probed, and the answer. */
enum { CACHED_PAGES = 1 << 14, EPOCH_BITS = 27, EPOCHS_PER_SWEEP = 1 << 20, ADDRESS_BITS = 48 };

static _Atomic bool cache_is_on;
static _Atomic uint32_t epoch = 1;
static _Atomic uint64_t cached_pages[CACHED_PAGES];

ALWAYS_INLINE bool page_is_readable(struct prober *prober, uint64_t address)
{
	const uint64_t number = address / PROBE_PAGE;

	if (!atomic_load_explicit(&cache_is_on, memory_order_acquire) || address >> ADDRESS_BITS)
		return probe(prober, page_of(address)) == YES;

	/* Read before the probe, so that a flush in between makes the entry stale. Pairs with the flush. */
	const uint32_t now = atomic_load_explicit(&epoch, memory_order_acquire) % (1u << EPOCH_BITS);
	const uint64_t stamp = (number << EPOCH_BITS | now) << 1;
	_Atomic uint64_t *const entry = &cached_pages[(number ^ number / CACHED_PAGES) % CACHED_PAGES];
	const uint64_t found = atomic_load_explicit(entry, memory_order_relaxed) ^ stamp;

	if (found <= YES)
		return found == YES;

	const enum answer answer = probe(prober, page_of(address));

	if (answer != REFUSED)
		atomic_store_explicit(entry, stamp | answer, memory_order_relaxed);
	return answer == YES;
}

bool fuw_page_is_readable(struct prober *prober, uint64_t address)
{
	return page_is_readable(prober, address);
}

uint64_t fuw_probe_next_pages(struct prober *prober, uint64_t page, bool wants_two)
{
	prober->is_in_a_hurry = true;
	/* The call reads 8 bytes, half of them in each page. */
	if (wants_two && prober->method == BY_SIGNAL_MASK &&
	    !atomic_load_explicit(&cache_is_on, memory_order_relaxed) && !host_is_valgrind() &&
	    ask(BY_SIGNAL_MASK, page + PROBE_PAGE - SIGNAL_MASK_BYTES / 2) == YES &&
	    (prober->trusts_yes || can_say_no(prober))) {
		prober->trusts_yes = true;
		return 2 * (uint64_t)PROBE_PAGE;
	}
	return fuw_page_is_readable(prober, page) ? PROBE_PAGE : 0;
}

bool fuw_readable(const void *address, size_t length)
{
	const uint64_t first = (uintptr_t)address, last = first + length - 1;
	struct prober prober = {0};

	if (!length || last < first)
		return !length;
	for (uint64_t page = page_of(first); page_is_readable(&prober, page); page += PROBE_PAGE)
		if (page == page_of(last))
			return true;
	return false;
}

void fuw_page_cache_flush(const void *address, size_t length)
{
	/* Forgetting every page takes one step and cannot race with a probe of the range. */
	(void)address, (void)length;

	/* No entry may live until its epoch comes round again. */
	if (atomic_fetch_add_explicit(&epoch, 1, memory_order_acq_rel) % EPOCHS_PER_SWEEP == 0)
		for (size_t i = 0; i < CACHED_PAGES; i++)
			if (atomic_load_explicit(&cached_pages[i], memory_order_relaxed))
				atomic_store_explicit(&cached_pages[i], 0, memory_order_relaxed);
}

int fuw_page_cache_enable(bool enable)
{
	fuw_page_cache_flush(NULL, SIZE_MAX);
	atomic_store_explicit(&cache_is_on, enable, memory_order_release);
	return 0;
}
