/* The lock, and memory without malloc(): the host may be an allocator that is not ready yet. */
#include "setup/setup.h"

#include "core/arch/syscall.h"

#include <pthread.h>
#include <string.h>

enum { CHUNK = 64 * 1024, ALIGNMENT = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void fuw_setup_lock(void)
{
	pthread_mutex_lock(&lock);
}

bool fuw_setup_try_lock(void)
{
	return pthread_mutex_trylock(&lock) == 0;
}

void fuw_setup_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

void fuw_setup_guard_fork(void)
{
	pthread_atfork(fuw_setup_lock, fuw_setup_unlock, fuw_setup_unlock);
}

void *fuw_keep(size_t size)
{
	static uint8_t *next;
	static size_t left;

	if (size > CHUNK / 4)
		return raw_map(size);
	size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (size > left) {
		uint8_t *const chunk = raw_map(CHUNK);

		if (!chunk)
			return NULL;
		next = chunk;
		left = CHUNK;
	}
	left -= size;
	next += size;
	return next - size;
}

const char *fuw_keep_string(const char *text)
{
	const size_t size = strlen(text) + 1;
	char *const copy = fuw_keep(size);

	return copy ? memcpy(copy, text, size) : "";
}
