/*
 * The C++ library's operators call malloc() and free(), which do the counting; we only tell them the caller's stack.
 * Those of jemalloc and tcmalloc do not, so their blocks are counted here.
 */
#include "preload/heap/trace/operators.h"

#include "preload/heap/trace/calls.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

enum trait { PLAIN = 0, ALIGNED = 1, NOTHROW = 2 };

#define NUMBER(name, ...) FORM##name,
enum form { NEW_FORMS(NUMBER) DELETE_FORMS(NUMBER) FORM_COUNT };

#define TEXT(name, ...) #name,
static const char *const names[FORM_COUNT] = {NEW_FORMS(TEXT) DELETE_FORMS(TEXT)};

/* No form has more than three arguments, and each fits a register. */
typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

/* Stands for a form that nothing else defines. */
#define UNDEFINED ((void *)1)

static void *_Atomic definitions[FORM_COUNT];

static void define(enum form form, void *definition)
{
	void *unset = NULL;

	atomic_compare_exchange_strong(&definitions[form], &unset, definition);
}

void operators_find(void)
{
	this_thread.busy++;
	for (enum form form = 0; form < FORM_COUNT; form++)
		if (!definitions[form])
			define(form, dlsym(RTLD_NEXT, names[form]));
	dlerror();
	this_thread.busy--;
}

static void *open_module_at(const void *address)
{
	Dl_info info;

	return dladdr(address, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* A C program has opened a C++ library with RTLD_LOCAL. What that would have called serves from now on. */
static void find_beside(const void *caller)
{
	void *const scope = open_module_at(caller);

	for (enum form form = 0; form < FORM_COUNT; form++) {
		void *const definition = scope && !definitions[form] ? dlsym(scope, names[form]) : NULL;
		Dl_info found, ours;

		/* Its module stays open for good. */
		if (definition && dladdr(definition, &found) && dladdr(names, &ours) &&
		    found.dli_fbase != ours.dli_fbase && open_module_at(definition))
			define(form, definition);
		define(form, UNDEFINED);
	}
	if (scope)
		dlclose(scope);
	dlerror();
}

__attribute__((noinline)) static void *find(enum form form, const void *caller)
{
	const int saved_errno = errno;

	allocator_find();
	operators_find();
	if (!definitions[form]) {
		this_thread.busy++;
		find_beside(caller);
		this_thread.busy--;
	}
	errno = saved_errno;
	return definitions[form];
}

static inline void *definition_of(enum form form, const void *caller)
{
	void *const definition = definitions[form];

	return definition ? definition : find(form, caller);
}

static void *call_new(void *definition, enum trait traits, size_t size, size_t second, size_t third)
{
	if (definition != UNDEFINED)
		return ((new_function *)definition)(size, second, third);

	void *const block = traits & ALIGNED ? memalign(second, size) : malloc(size);

	if (!block && !(traits & NOTHROW))
		abort();
	return block;
}

/* An exception may pass through here. It leaves nothing pending, because throwing one calls malloc(). */
static inline void *trace_new(void *definition, enum trait traits, size_t size, size_t second, size_t third,
			      const struct entry *entry)
{
	/* One form calls another. */
	if (this_thread.busy || this_thread.pending_site || !tracer_is_ready())
		return call_new(definition, traits, size, second, third);

	const bool is_allocators = range_holds(allocator.module, (uintptr_t)definition);
	const uint64_t countdown = this_thread.countdown;

	if (countdown > size) {
		void *const block = call_new(definition, traits, size, second, third);

		if (is_allocators && this_thread.countdown == countdown)
			sampling_skips(size);
		return block;
	}
	this_thread.busy++;
	this_thread.pending_size = size;
	this_thread.pending_site = site_of_caller(entry);
	this_thread.busy--;

	void *const block = call_new(definition, traits, size, second, third);

	if (this_thread.pending_site && block && is_allocators)
		end_fresh_call(begin_call(size, 1, entry), block);
	this_thread.pending_site = 0;
	return block;
}

void *operators_trace_new(void *definition, size_t size, size_t second, size_t third, const struct entry *entry)
{
	return trace_new(definition, PLAIN, size, second, third, entry);
}

static inline void trace_delete(enum form form, void *block, size_t second, size_t third, const void *caller)
{
	void *const definition = definition_of(form, caller);

	if (range_holds(allocator.module, (uintptr_t)definition))
		note_free(block);
	if (definition == UNDEFINED)
		free(block);
	else
		((delete_function *)definition)(block, second, third);
}

#define DEFINE_NEW(name, traits)                                                                                  \
	void *traced##name(size_t size, size_t second, size_t third, const struct entry *entry)                   \
	{                                                                                                         \
		return trace_new(definition_of(FORM##name, (const void *)entry->pc), traits, size, second, third, \
				 entry);                                                                          \
	}
NEW_FORMS(DEFINE_NEW)

#define DEFINE_DELETE(name)                                                                  \
	REPLACEMENT void name(void *block, size_t second, size_t third)                      \
	{                                                                                    \
		trace_delete(FORM##name, block, second, third, __builtin_return_address(0)); \
	}
DELETE_FORMS(DEFINE_DELETE)
