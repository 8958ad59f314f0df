/* The layouts are those of the Itanium C++ ABI, which libstdc++ and libc++abi share. */
#include "throw/uncaught.h"

#include "interpose/next.h"
#include "throw/sites.h"

#include <string.h>

enum { TERMINATE_DEPTH_MAX = 48, PENDING_BASES_MAX = 16 };
enum { LIBSTDCXX_HEADER_SIZE = 112, LIBCXX_HEADER_SIZE = 128, WHAT_SLOT = 2 };
enum { BASE_IS_VIRTUAL = 1, BASE_IS_PUBLIC = 2, BASE_OFFSET_SHIFT = 8 };

struct single_base_class {
	struct type_info info;
	const struct type_info *base;
};

struct many_bases_class {
	struct type_info info;
	uint32_t flags, count;
	struct {
		const struct type_info *type;
		int64_t offset_and_flags;
	} bases[];
};

struct subobject {
	const struct type_info *type;
	const char *address;
};

/* The frames through which a runtime reaches its terminate handler. */
static bool is_terminating_in(uint64_t pc, struct exporter *runtime)
{
	static const char names[][24] = {"_ZSt9terminatev", "__cxa_throw", "__cxa_rethrow", "__gxx_personality_v0",
					 "__cxa_call_terminate"};
	struct cfi_function function;

	if (!fuw_exporter_at(pc, runtime) || !fuw_private_function_at(pc - 1, &function))
		return false;
	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		if (fuw_exports_find(&runtime->exports, names[i]) == function.start)
			return true;
	return false;
}

/* The runtime's header of the current exception. The runtime has used this thread's state, so that needs no heap. */
static const char *caught_header(struct exporter *runtime)
{
	void *pcs[TERMINATE_DEPTH_MAX];
	const size_t count = fuw_backtrace(pcs, TERMINATE_DEPTH_MAX);

	for (size_t i = 0; i < count; i++) {
		const uintptr_t get_state = is_terminating_in((uintptr_t)pcs[i], runtime)
						    ? fuw_exports_find(&runtime->exports, "__cxa_get_globals")
						    : 0;

		if (get_state)
			return *((const char *const *(*)(void))get_state)();
	}
	return NULL;
}

/* The object follows its header. After std::rethrow_exception(), one of the header's first two words points to it. */
static const void *object_of(const char *header)
{
	const void *places[] = {header + LIBSTDCXX_HEADER_SIZE, header + LIBCXX_HEADER_SIZE, NULL, NULL};

	if (fuw_readable(header, 2 * sizeof *places))
		memcpy(&places[2], header, 2 * sizeof *places);
	for (size_t i = 0; i < sizeof places / sizeof *places; i++)
		if (fuw_find_throw_site(places[i]))
			return places[i];
	return NULL;
}

static bool is_of_class(const struct type_info *type, const char *mangled)
{
	return strcmp(type->vtable[-1]->name, mangled) == 0;
}

/* Gives the new number of pending bases. */
static size_t add_public_bases(struct subobject derived, struct subobject *pending, size_t count)
{
	const struct many_bases_class *const class = (const struct many_bases_class *)derived.type;

	if (is_of_class(derived.type, "N10__cxxabiv120__si_class_type_infoE"))
		pending[count++] =
			(struct subobject){((const struct single_base_class *)derived.type)->base, derived.address};
	if (!is_of_class(derived.type, "N10__cxxabiv121__vmi_class_type_infoE"))
		return count;
	for (uint32_t i = class->count; i-- > 0 && count < PENDING_BASES_MAX;) {
		const int64_t flags = class->bases[i].offset_and_flags;
		uint64_t offset = (uint64_t)(flags >> BASE_OFFSET_SHIFT);

		if (flags & BASE_IS_VIRTUAL)
			offset = load_word(load_word((uintptr_t)derived.address) + offset);
		if (flags & BASE_IS_PUBLIC)
			pending[count++] = (struct subobject){class->bases[i].type, derived.address + (int64_t)offset};
	}
	return count;
}

/* The std::exception within the object, or NULL. */
static const void *standard_base_of(const struct type_info *type, const void *object)
{
	struct subobject pending[PENDING_BASES_MAX] = {{type, object}};

	for (size_t count = 1; count;) {
		const struct subobject base = pending[--count];

		if (strcmp(base.type->name, "St9exception") == 0)
			return base.address;
		count = add_public_bases(base, pending, count);
	}
	return NULL;
}

static void find_message(struct uncaught *uncaught, const struct type_info *type, const void *object,
			 const struct exporter *runtime)
{
	if (strcmp(type->name, "PKc") == 0 || strcmp(type->name, "Pc") == 0)
		uncaught->message = *(const char *const *)object;
	uncaught->exception = standard_base_of(type, object);
	if (!uncaught->exception)
		return;

	what_call *const what = ((what_call *const *)load_word((uintptr_t)uncaught->exception))[WHAT_SLOT];
	struct loaded_image owner;

	/* The runtime's own only give a pointer that they have. */
	if (fuw_private_image_at((uintptr_t)what, &owner) && owner.image.segments == runtime->module.image.segments)
		uncaught->message = what(uncaught->exception);
	else
		uncaught->programs_what = what;
}

bool fuw_find_uncaught(struct uncaught *uncaught)
{
	struct exporter runtime;
	const char *const header = caught_header(&runtime);
	const void *const object = header ? object_of(header) : NULL;
	const struct throw_site *const site = fuw_find_throw_site(object);

	if (!object || !site || !site->type)
		return false;
	/* gcc marks the names of local types with a star. */
	*uncaught = (struct uncaught){
		.type_name = site->type->name + (*site->type->name == '*'), .pcs = site->pcs, .count = site->count};
	find_message(uncaught, site->type, object, &runtime);
	return true;
}
