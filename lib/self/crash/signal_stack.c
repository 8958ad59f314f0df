/* A stack for each thread's crash handler, since a thread whose stack has overflowed has no other. */
#include "fastunwind.h"

#include "core/arch/syscall.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

/* The host's handlers with SA_ONSTACK come to run here too, and expect the room of an ordinary stack. */
enum { STACK_SIZE = 512 << 10, GUARD_SIZE = 64 << 10, MAPPING_SIZE = GUARD_SIZE + STACK_SIZE };

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t stack_key;
static int key_error;

static void release(void *mapping)
{
	static const stack_t none = {.ss_flags = SS_DISABLE};
	stack_t current = {0};

	RAW_SYSCALL(SYS_sigaltstack, NULL, &current);
	if (current.ss_sp != (char *)mapping + GUARD_SIZE || RAW_SYSCALL(SYS_sigaltstack, &none, NULL) == 0)
		raw_unmap(mapping, MAPPING_SIZE);
}

static void create_key(void)
{
	key_error = pthread_key_create(&stack_key, release);
}

static char *map_stack(void)
{
	char *mapping = raw_map(MAPPING_SIZE);

	if (!mapping || RAW_SYSCALL(SYS_mprotect, mapping, GUARD_SIZE, PROT_NONE) == 0)
		return mapping;
	raw_unmap(mapping, MAPPING_SIZE);
	return NULL;
}

static int use_stack(const char *mapping)
{
	if (!mapping)
		return -ENOMEM;

	const stack_t stack = {.ss_sp = (void *)(mapping + GUARD_SIZE), .ss_size = STACK_SIZE};

	return (int)RAW_SYSCALL(SYS_sigaltstack, &stack, NULL);
}

static int install_stack(void)
{
	/* The main thread's stack is never freed. That spares the C library, which may not be ready for calls. */
	if (RAW_SYSCALL(SYS_gettid, 0) == RAW_SYSCALL(SYS_getpid, 0))
		return use_stack(map_stack());
	pthread_once(&key_once, create_key);
	if (key_error)
		return -key_error;

	char *mapping = pthread_getspecific(stack_key);

	if (!mapping && (mapping = map_stack()) != NULL && pthread_setspecific(stack_key, mapping) != 0) {
		raw_unmap(mapping, MAPPING_SIZE);
		return -ENOMEM;
	}
	return use_stack(mapping);
}

int fuw_crash_install_thread(void)
{
	const int saved_errno = errno;
	stack_t current = {0};

	RAW_SYSCALL(SYS_sigaltstack, NULL, &current);

	const int result = current.ss_flags & SS_DISABLE ? install_stack() : 0;

	errno = saved_errno;
	return result;
}
