#include "symbols/demangle.h"

#include "symbols/shortage.h"

#define HAVE_DECL_BASENAME 1
#include <errno.h>
#include <libiberty/demangle.h>
#include <pthread.h>
#include <search.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
	LONG_NAME = DEMANGLE_RECURSION_LIMIT / 2, /* libiberty refuses longer ones, to spare the stack */
	MANGLED_LIMIT = 1 << 20,
	DEMANGLED_LIMIT = 16 << 20, /* a short name can stand for gigabytes */
	GUARD_SIZE = 64 << 10
};

struct cached_name {
	const char *original; /* the key */
	char text[];
};

struct demangling {
	jmp_buf give_up;
	const char *name;
	int options;
	char *text;
	size_t length, capacity;
	bool is_done, lacks_memory;
};

static void append(const char *piece, size_t length, void *arg)
{
	struct demangling *work = arg;

	if (length > DEMANGLED_LIMIT - work->length)
		longjmp(work->give_up, 1);
	if (length >= work->capacity - work->length) {
		const size_t capacity = 2 * (work->length + length) + 256;
		char *grown = realloc(work->text, capacity);

		work->lacks_memory = !grown;
		if (!grown)
			longjmp(work->give_up, 1);
		work->text = grown;
		work->capacity = capacity;
	}
	memcpy(work->text + work->length, piece, length);
	work->length += length;
}

/* The calls with callbacks, because the others end the program when memory runs out. */
static void *demangle_here(void *arg)
{
	struct demangling *work = arg;

	if (setjmp(work->give_up))
		return NULL;
	/* Rust's older names are also valid C++, so Rust comes first. */
	work->is_done = rust_demangle_callback(work->name, DMGL_PARAMS, append, work);
	if (!work->is_done) {
		work->length = 0;
		work->is_done =
			cplus_demangle_v3_callback(work->name, DMGL_PARAMS | DMGL_ANSI | work->options, append, work);
	}
	return NULL;
}

/*
 * libiberty keeps everything on the stack: 72 bytes for each letter, its recursion, and two pointers for each pair of a
 * template and a reference to a template's parameter, each of which it may count twice. Little of that is touched.
 */
static size_t stack_size_for(const char *name)
{
	size_t length = 0, templates = 0, references = 0;

	for (const char *at = name; *at; at++, length++) {
		templates += *at == 'I';
		references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
	}
	return ((4 << 20) + 1024 * length + 64 * templates * references) / GUARD_SIZE * GUARD_SIZE;
}

/* A thread is the portable way to a stack of a chosen size. The program's signals must not go to it. */
static void demangle_on_own_stack(struct demangling *work)
{
	const size_t size = stack_size_for(work->name);
	char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all, old;

	work->lacks_memory = stack == MAP_FAILED;
	if (work->lacks_memory)
		return;
	work->options = DMGL_NO_RECURSE_LIMIT;
	mprotect(stack, GUARD_SIZE, PROT_NONE);
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack + GUARD_SIZE, size - GUARD_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	const int error = pthread_create(&thread, &attributes, demangle_here, work);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (error == 0)
		pthread_join(thread, NULL);
	else
		work->lacks_memory = errno == ENOMEM;
	pthread_attr_destroy(&attributes);
	munmap(stack, size);
}

static struct cached_name *new_name(const char *original, const char *text, size_t length, const char *suffix)
{
	const size_t suffix_size = strlen(suffix) + 1;
	struct cached_name *name = fuw_checked(malloc(sizeof *name + length + suffix_size));

	if (name) {
		name->original = original;
		memcpy(mempcpy(name->text, text, length), suffix, suffix_size);
	}
	return name;
}

static struct cached_name *demangled_name(const char *original, size_t length, const char *suffix)
{
	char *name = fuw_checked(strndup(original, length));
	struct demangling work = {.name = name};

	if (name && length <= LONG_NAME)
		demangle_here(&work);
	else if (name && length <= MANGLED_LIMIT)
		demangle_on_own_stack(&work);
	if (work.lacks_memory) {
		errno = ENOMEM;
		fuw_shortage_check();
	}

	struct cached_name *result = work.is_done && work.text ? new_name(original, work.text, work.length, suffix)
							       : new_name(original, original, length, suffix);

	free(work.text);
	free(name);
	return result;
}

static int compare_originals(const void *left, const void *right)
{
	const uintptr_t a = (uintptr_t)((const struct cached_name *)left)->original;
	const uintptr_t b = (uintptr_t)((const struct cached_name *)right)->original;

	return (a > b) - (a < b);
}

const char *fuw_readable_name(struct name_cache *cache, const char *name, bool demangle)
{
	if (!name)
		return NULL;
	demangle = demangle && fuw_is_mangled(name);
	if (!demangle && !cache->suffix && !strchr(name, '@'))
		return name;

	struct cached_name *const *known = tfind(&(struct cached_name){name}, &cache->tree, compare_originals);

	if (known)
		return (*known)->text;

	const char *suffix = cache->suffix ? cache->suffix : "";
	const size_t length = strcspn(name, "@");
	struct cached_name *result =
		demangle ? demangled_name(name, length, suffix) : new_name(name, name, length, suffix);

	if (result && fuw_checked(tsearch(result, &cache->tree, compare_originals)))
		return result->text;
	free(result);
	return cache->suffix ? NULL : name;
}

void fuw_name_cache_free(struct name_cache *cache)
{
	tdestroy(cache->tree, free);
	cache->tree = NULL;
}
