/*
 * starve ELF ADDRESS...: refuses each allocation of the symbolizer in turn, once and then for good. Every answer must
 * be the whole one, or come with a warning that memory ran out, and never with another warning.
 */
#include <fastunwind-symbols.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size), *__libc_realloc(void *old, size_t size);

enum { ANSWER_SIZE = 4096 };

static long counted, first_refused = -1, last_refused = -1;
static bool was_told, was_blamed;

static bool is_refused(void)
{
	const long number = counted++;

	if (number < first_refused || number > last_refused)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return is_refused() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return is_refused() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return is_refused() ? NULL : __libc_realloc(old, size);
}

static void warn(void *arg, const char *message)
{
	(void)arg;
	if (strstr(message, "ran out of memory")) {
		was_told = true;
	} else {
		was_blamed = true;
		fprintf(stderr, "%s\n", message);
	}
}

static struct fuw_symbolizer *symbolizer;

static void answer(char **arguments, char text[ANSWER_SIZE])
{
	struct fuw_location location = {.size = sizeof location, .module = *arguments};
	struct fuw_symbol *chain;

	*text = '\0';
	while (*++arguments) {
		location.offset = strtoull(*arguments, NULL, 16);
		fuw_symbolize_location(symbolizer, &location, FUW_FRAME_INTERRUPTED, &chain);
		for (const struct fuw_symbol *s = chain; s; s = s->inlined_into)
			snprintf(text + strlen(text), ANSWER_SIZE - strlen(text), "%s %s:%u\n",
				 s->function ? s->function : "?", s->file ? s->file : "?", s->line);
		fuw_symbol_free(chain);
	}
}

static void start(void)
{
	if (fuw_symbolizer_create(
		    &(struct fuw_symbolizer_config){.size = sizeof(struct fuw_symbolizer_config), .warn = warn},
		    &symbolizer) != 0)
		exit(1);
	counted = 0;
}

/* With `recovers`, a later answer must be whole again. */
static bool bears(char **arguments, const char *whole, long first, long last, bool recovers)
{
	char text[ANSWER_SIZE];
	int status;

	if (fork() == 0) {
		start();
		first_refused = first;
		last_refused = last;
		answer(arguments, text);
		last_refused = -1;
		if (recovers) {
			sleep(3);
			answer(arguments, text);
		}
		fuw_symbolizer_destroy(symbolizer);
		_exit(was_blamed || (recovers && !was_told) || (strcmp(text, whole) != 0 && (recovers || !was_told)));
	}
	if (wait(&status) > 0 && status == 0)
		return true;
	fprintf(stderr, "refusing allocations %ld to %ld: status %#x\n", first, last, status);
	return false;
}

int main(int argc, char **argv)
{
	char whole[ANSWER_SIZE];
	bool ok = argc > 2;

	start();
	answer(argv + 1, whole);

	const long count = counted;

	fputs(whole, stdout);
	fflush(stdout);
	if (getenv("RECOVERS"))
		return !bears(argv + 1, whole, count / 2, INT32_MAX, true);
	for (long i = 0; i < count; i++) {
		ok = bears(argv + 1, whole, i, i, false) && ok;
		ok = bears(argv + 1, whole, i, INT32_MAX, false) && ok;
	}
	fprintf(stderr, "%ld allocations\n", count);
	return !ok || was_blamed;
}
