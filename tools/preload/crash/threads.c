/* Gives each new thread a stack on which its overflow can be reported. */
#include "preload/crash/crash.h"

/* <threads.h> is missing from older C libraries. Its thrd_t is pthread_t, and its success is 0. */
int thrd_create(pthread_t *thread, int (*start)(void *), void *arg);

/* It waits at the top of the spare stack, and not on the heap, because allocators start threads too. */
struct spare_stack_start {
	void *(*posix)(void *arg);
	int (*iso)(void *arg);
	void *arg;
	uint64_t seemingly_blocked;
	struct spare_stack stack;
};

static pthread_key_t at_thread_exit;
static bool has_key;

static void leave_thread(void *unused)
{
	(void)unused;
	spare_stack_leave();
}

static void create_key(void)
{
	has_key = pthread_key_create(&at_thread_exit, leave_thread) == 0;
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	size_t size = 0;

	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
	pthread_attr_destroy(&defaults);
	return size;
}

/* NULL if the thread is to start without us. */
static struct spare_stack_start *pack(struct spare_stack_start start, const pthread_attr_t *attributes)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!is_watching || pthread_once(&once, create_key) != 0 || !has_key)
		return NULL;
	start.seemingly_blocked = seemingly_blocked;
	start.stack = spare_stack_take(stack_size_of(attributes));
	if (!start.stack.start)
		return NULL;

	struct spare_stack_start *const packed = (struct spare_stack_start *)(start.stack.start + start.stack.size) - 1;

	*packed = start;
	return packed;
}

static struct spare_stack_start enter_thread(const struct spare_stack_start *packed)
{
	const struct spare_stack_start start = *packed;

	seemingly_blocked = start.seemingly_blocked;
	pthread_setspecific(at_thread_exit, packed);
	spare_stack_use(start.stack);
	return start;
}

/* These two end in a tail call, which leaves no frame of ours in the thread's stack. */
static void *begin_posix_thread(void *packed)
{
	const struct spare_stack_start start = enter_thread(packed);

	return start.posix(start.arg);
}

static int begin_iso_thread(void *packed)
{
	const struct spare_stack_start start = enter_thread(packed);

	return start.iso(start.arg);
}

FUW_API int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *arg)
{
	struct spare_stack_start *packed = pack((struct spare_stack_start){.posix = start, .arg = arg}, attributes);
	const int error = packed ? originals()->pthread_create(thread, attributes, begin_posix_thread, packed)
				 : originals()->pthread_create(thread, attributes, start, arg);

	if (error && packed)
		spare_stack_give_back(packed->stack);
	return error;
}

FUW_API int thrd_create(pthread_t *thread, int (*start)(void *), void *arg)
{
	struct spare_stack_start *packed = pack((struct spare_stack_start){.iso = start, .arg = arg}, NULL);
	const int error = packed ? originals()->thrd_create(thread, begin_iso_thread, packed)
				 : originals()->thrd_create(thread, start, arg);

	if (error && packed)
		spare_stack_give_back(packed->stack);
	return error;
}
