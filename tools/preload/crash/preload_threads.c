/* Gives each new thread a stack on which its overflow can be reported. */
#include "preload/crash/preload.h"

#include "core/arch/syscall.h"

/* <threads.h> is missing from older C libraries. Its thrd_t is pthread_t, and its success is 0. */
int thrd_create(pthread_t *thread, int (*start)(void *), void *arg);

/* In a mapping of its own, because allocators start threads too. */
struct thread_start {
	void *(*posix)(void *arg);
	int (*iso)(void *arg);
	void *arg;
};

static struct thread_start *pack(struct thread_start start)
{
	struct thread_start *packed = is_watching ? raw_map(sizeof start) : NULL;

	if (packed)
		*packed = start;
	return packed;
}

static struct thread_start unpack(struct thread_start *packed)
{
	const struct thread_start start = *packed;

	raw_unmap(packed, sizeof start);
	return start;
}

/* These two end in a tail call, which leaves no frame of ours in the thread's stack. */
static void *begin_posix_thread(void *packed)
{
	const struct thread_start start = unpack(packed);

	fuw_crash_install_thread();
	return start.posix(start.arg);
}

static int begin_iso_thread(void *packed)
{
	const struct thread_start start = unpack(packed);

	fuw_crash_install_thread();
	return start.iso(start.arg);
}

REPLACEMENT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *arg)
{
	struct thread_start *packed = pack((struct thread_start){.posix = start, .arg = arg});
	const int error = packed ? originals()->pthread_create(thread, attributes, begin_posix_thread, packed)
				 : originals()->pthread_create(thread, attributes, start, arg);

	if (error && packed)
		unpack(packed);
	return error;
}

REPLACEMENT int thrd_create(pthread_t *thread, int (*start)(void *), void *arg)
{
	struct thread_start *packed = pack((struct thread_start){.iso = start, .arg = arg});
	const int error = packed ? originals()->thrd_create(thread, begin_iso_thread, packed)
				 : originals()->thrd_create(thread, start, arg);

	if (error && packed)
		unpack(packed);
	return error;
}
