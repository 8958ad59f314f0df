#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <search.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A short name can stand for gigabytes. libiberty limits the length and the nesting of what it reads itself. */
enum { DEMANGLED_LIMIT = 1 << 16 };

struct cached_name {
	const char *original; /* the key */
	char text[];
};

struct demangling {
	jmp_buf too_long;
	size_t length;
	char text[DEMANGLED_LIMIT];
};

static void append(const char *piece, size_t length, void *arg)
{
	struct demangling *work = arg;

	if (length >= DEMANGLED_LIMIT - work->length)
		longjmp(work->too_long, 1);
	memcpy(work->text + work->length, piece, length);
	work->length += length;
}

/* The calls with callbacks, because the others end the program when memory runs out. */
static bool demangle_into(struct demangling *work, const char *name)
{
	work->length = 0;
	if (setjmp(work->too_long))
		return false;
	/* Rust's older names are also valid C++, so Rust comes first. */
	if (rust_demangle_callback(name, DMGL_PARAMS, append, work))
		return true;
	work->length = 0;
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, append, work);
}

static struct cached_name *new_name(const char *original, const char *text, size_t length)
{
	struct cached_name *name = calloc(1, sizeof *name + length + 1);

	if (name) {
		name->original = original;
		memcpy(name->text, text, length);
	}
	return name;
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
	demangle = demangle && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
	if (!demangle && !strchr(name, '@'))
		return name;

	struct cached_name *const *known = tfind(&(struct cached_name){name}, &cache->tree, compare_originals);

	if (known)
		return (*known)->text;

	struct cached_name *result = new_name(name, name, strcspn(name, "@"));
	struct demangling *work = result && demangle ? malloc(sizeof *work) : NULL;

	if (work && demangle_into(work, result->text)) {
		free(result);
		result = new_name(name, work->text, work->length);
	}
	free(work);
	if (result && tsearch(result, &cache->tree, compare_originals))
		return result->text;
	free(result);
	return name;
}

void fuw_name_cache_free(struct name_cache *cache)
{
	tdestroy(cache->tree, free);
	cache->tree = NULL;
}
