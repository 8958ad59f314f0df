#include "stack/mutex.h"

#include "common/memory.h"
#include "core/arch/host.h"
#include "core/base/sleep.h"
#include "target/registers.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>

enum { SYSCALL_FUTEX_X86_64 = 202, SYSCALL_FUTEX_AARCH64 = 98, LOCK_PI_WITH_CLOCK = 13, PATIENCE_MS = 1000 };

/* The start of glibc's pthread_mutex_t. Its initialisers are compiled into programs, so it is fixed. */
struct glibc_mutex {
	uint32_t lock, count;
	int32_t owner;
	uint32_t users, kind;
};

enum {
	KIND_ROBUST = 16,
	KIND_INHERITS_PRIORITY = 32,
	KIND_HAS_CEILING = 64,
	KIND_SHARED = 128,
	KIND_KNOWN_BITS = 0x3f3,
	LOCKED_WITH_WAITERS = 2,
	CEILING_SHIFT = 19
};

static bool is_for_priority(uint32_t operation)
{
	return operation == FUTEX_LOCK_PI || operation == LOCK_PI_WITH_CLOCK;
}

/* Other locks, such as Rust's, wait in the same way, but through syscall(3) or code of their own. */
static bool is_locking_code(struct target *target, uint64_t pc)
{
	uint64_t bias;
	const struct module_file *file = target_module_at(target, pc, &bias);
	const char *function = file ? module_file_symbol(file, pc - bias) : NULL;
	const char *path = file ? target_mapping_at(target, pc)->path : NULL;

	if (function && (strstr(function, "lll_lock_wait") || strstr(function, "pthread_mutex_")))
		return true;
	if (function && strncmp(function, "__futex_", strlen("__futex_")) == 0)
		return true;
	return !function && path &&
	       (strcmp(basename(path), "libc.so.6") == 0 ||
		strncmp(basename(path), "libc-2.", strlen("libc-2.")) == 0 ||
		strncmp(basename(path), "libpthread", strlen("libpthread")) == 0);
}

struct mutex_wait mutex_wait_of(struct survey *survey, uint16_t elf_machine, const struct fuw_snapshot *snapshot,
				uint64_t syscall)
{
	const struct mutex_wait wait = {.address = snapshot_argument(snapshot, elf_machine, 0),
					.operation = (uint32_t)snapshot_argument(snapshot, elf_machine, 1) &
						     (uint32_t)FUTEX_CMD_MASK,
					.value = (uint32_t)snapshot_argument(snapshot, elf_machine, 2),
					.is_timed = snapshot_argument(snapshot, elf_machine, 3) != 0};
	const bool is_plain = (wait.operation == FUTEX_WAIT || wait.operation == FUTEX_WAIT_BITSET) &&
			      (wait.value % (1U << CEILING_SHIFT) == LOCKED_WITH_WAITERS || wait.value & FUTEX_WAITERS);

	if (syscall != (elf_machine == EM_X86_64 ? SYSCALL_FUTEX_X86_64 : SYSCALL_FUTEX_AARCH64) ||
	    wait.address % sizeof(uint64_t) || !(is_plain || is_for_priority(wait.operation)))
		return (struct mutex_wait){0};
	if (survey->examined_pc != snapshot->pc)
		survey->is_locking_code = is_locking_code(survey->target, snapshot->pc);
	survey->examined_pc = snapshot->pc;
	return survey->is_locking_code ? wait : (struct mutex_wait){0};
}

/* Whether the memory is a mutex that is held, and that is waited for in this way. */
static bool fits_wait(const struct glibc_mutex *mutex, const struct mutex_wait *wait)
{
	if (mutex->owner <= 0 || !mutex->users || mutex->kind & ~(uint32_t)KIND_KNOWN_BITS ||
	    is_for_priority(wait->operation) != ((mutex->kind & KIND_INHERITS_PRIORITY) != 0))
		return false;
	if (mutex->kind & (KIND_ROBUST | KIND_INHERITS_PRIORITY))
		return (mutex->lock & FUTEX_TID_MASK) == (uint32_t)mutex->owner;
	return mutex->lock == wait->value && (mutex->lock == LOCKED_WITH_WAITERS || mutex->kind & KIND_HAS_CEILING);
}

/* One waiting thread, and its mutex as we read it. */
struct mutex_waiter {
	struct survey *survey;
	struct surveyed_thread *thread;
	int64_t sleeps; /* how often it has gone to sleep; negative unless it is in its wait */
	struct glibc_mutex mutex;
};

static bool is_in_wait(const struct surveyed_thread *thread, bool *is_running)
{
	const uint16_t machine = host_machine()->elf_machine;
	struct fuw_snapshot blocked;

	*is_running = !proc_blocked_registers(thread->is.tid, machine, &blocked);
	return !*is_running && snapshot_argument(&blocked, machine, 0) == thread->wait.address;
}

/* A thread that was just let go takes a moment to get back into its wait. */
static int64_t count_sleeps(const struct surveyed_thread *thread, int64_t deadline_ns)
{
	bool is_running;

	while (!is_in_wait(thread, &is_running)) {
		if (!is_running || monotonic_ns() >= deadline_ns || strcmp(thread->is.state, "sleeping") != 0)
			return -1;
		sleep_ns(NS_PER_MS);
	}
	return proc_status_number(thread->is.tid, "voluntary_ctxt_switches:");
}

/* The threads were stopped one at a time. So a wait counts only if it lasts from before all mutexes are read to after.
 */
static void read_mutexes(struct mutex_waiter *waiters, size_t count)
{
	const int64_t deadline_ns = monotonic_ns() + PATIENCE_MS * NS_PER_MS;

	for (size_t i = 0; i < count; i++)
		waiters[i].sleeps = waiters[i].survey->core ? 0 : count_sleeps(waiters[i].thread, deadline_ns);
	for (size_t i = 0; i < count; i++)
		if (target_read(waiters[i].survey->target, waiters[i].thread->wait.address, &waiters[i].mutex,
				sizeof waiters[i].mutex) != sizeof waiters[i].mutex)
			waiters[i].sleeps = -1;
	for (size_t i = 0; i < count; i++)
		if (!waiters[i].survey->core && count_sleeps(waiters[i].thread, 0) != waiters[i].sleeps)
			waiters[i].sleeps = -1;
}

struct candidate {
	const struct survey *survey;
	struct surveyed_thread *thread;
	pid_t own_tid; /* what a mutex would hold */
};

static int compare_candidates(const void *left, const void *right)
{
	return ((const struct candidate *)left)->own_tid - ((const struct candidate *)right)->own_tid;
}

/* Sorted. */
static struct candidate *list_candidates(struct survey *surveys, size_t survey_count, size_t thread_count)
{
	struct candidate *all = allocate(thread_count, sizeof *all), *next = all;

	for (struct survey *survey = surveys; survey < surveys + survey_count; survey++) {
		const bool has_own_ids = !survey->core && proc_own_tid(survey->pid) != survey->pid;

		for (struct surveyed_thread *thread = survey->threads; thread < survey->threads + survey->thread_count;
		     thread++)
			*next++ = (struct candidate){survey, thread,
						     has_own_ids ? proc_own_tid(thread->is.tid) : thread->is.tid};
	}
	qsort(all, thread_count, sizeof *all, compare_candidates);
	return all;
}

/* Processes in several namespaces can have equal ids. A child inherits a private mutex with its parent's id in it. */
static void choose_owner(const struct mutex_waiter *waiter, const struct candidate *all, size_t count)
{
	const struct candidate key = {.own_tid = waiter->mutex.owner}, *chosen = NULL;
	const struct candidate *at = bsearch(&key, all, count, sizeof key, compare_candidates);
	/* glibc marks every robust mutex as shared. */
	const bool is_shared = (waiter->mutex.kind & (KIND_SHARED | KIND_ROBUST)) == KIND_SHARED;

	while (at && at > all && at[-1].own_tid == key.own_tid)
		at--;
	for (; at && at < all + count && at->own_tid == key.own_tid; at++) {
		if (!is_shared && at->survey != waiter->survey)
			continue;
		if (chosen)
			return;
		chosen = at;
	}
	if (chosen) {
		waiter->thread->owner = chosen->thread;
		waiter->thread->owner_survey = chosen->survey;
	}
}

/* A wait with a time limit will end by itself. */
static struct surveyed_thread *blocker_of(const struct surveyed_thread *thread)
{
	return thread->wait.is_timed ? NULL : thread->owner;
}

/* A search that comes back to a thread of its own path has found a cycle. */
static void find_deadlocks(const struct mutex_waiter *waiters, size_t count)
{
	struct index searches = {0};

	for (size_t i = 0; i < count; i++)
		for (struct surveyed_thread *thread = waiters[i].thread; thread; thread = blocker_of(thread)) {
			const size_t visited = searches.count;
			const uint32_t search = index_intern(&searches, (uintptr_t)thread, 0, i);

			if (searches.count == visited) {
				thread->starts_deadlock |= search == i;
				break;
			}
		}
	index_free(&searches);
}

void find_mutex_owners(struct survey *surveys, size_t count)
{
	size_t thread_count = 0, waiter_count = 0;

	for (size_t i = 0; i < count; i++)
		thread_count += surveys[i].thread_count;

	struct mutex_waiter *waiters = allocate(thread_count, sizeof *waiters);

	for (struct survey *survey = surveys; survey < surveys + count; survey++)
		for (size_t i = 0; i < survey->thread_count; i++)
			if (survey->threads[i].wait.address)
				waiters[waiter_count++] =
					(struct mutex_waiter){.survey = survey, .thread = &survey->threads[i]};
	read_mutexes(waiters, waiter_count);

	struct candidate *candidates = waiter_count ? list_candidates(surveys, count, thread_count) : NULL;

	for (size_t i = 0; i < waiter_count; i++)
		if (waiters[i].sleeps >= 0 && fits_wait(&waiters[i].mutex, &waiters[i].thread->wait))
			choose_owner(&waiters[i], candidates, thread_count);
	find_deadlocks(waiters, waiter_count);
	free(candidates);
	free(waiters);
}
