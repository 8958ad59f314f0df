/* Preloaded: the allocation whose number is in STARVE_AT fails. The count of all goes to the file in STARVE_COUNT. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static long calls, victim = -1;

static bool fails(void)
{
	if (calls++ != victim)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
	return fails() ? NULL : __libc_realloc(block, size);
}

/* The other libraries have been set up by now. */
__attribute__((constructor)) static void begin(void)
{
	const char *number = getenv("STARVE_AT");

	calls = 0;
	victim = number ? strtol(number, NULL, 10) : -1;
}

__attribute__((destructor)) static void end(void)
{
	const long count = calls;
	const char *path = getenv("STARVE_COUNT");
	FILE *file = path ? fopen(path, "we") : NULL;

	if (file) {
		fprintf(file, "%ld\n", count);
		fclose(file);
	}
}
