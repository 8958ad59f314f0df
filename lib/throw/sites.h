/*
 * The stacks of the exceptions that are alive, by the address of the thrown object. The C++ runtime is given our
 * destructor in place of the object's, so each stack is freed with its exception, however that is passed around.
 */
#ifndef FUW_THROW_SITES_H
#define FUW_THROW_SITES_H

#include "fastunwind.h"

typedef void exception_destructor(void *object);

/* The start of a std::type_info. */
struct type_info {
	const struct type_info *const *vtable; /* the entry before the first describes this struct's own class */
	const char *name;
};

/* Programs hold these values, in their copy of wrap.c. */
enum exception_birth { EXCEPTION_IS_THROWN = 0, EXCEPTION_IS_MADE = 1 /* by std::make_exception_ptr */ };

/* __cxa_throw() and __cxa_init_primary_exception(). Not noreturn, since compilers make no tail call to those. */
typedef void *runtime_call(void *object, const struct type_info *type, exception_destructor *destructor);

struct throw_site {
	const struct type_info *type;
	exception_destructor *destructor; /* may be NULL */
	enum exception_birth birth;
	struct throw_site *covered; /* an earlier record for the same address */
	size_t count;
	void *pcs[];
};

/* Stores the stack from the return address `thrower` on. Gives the destructor for the runtime. */
exception_destructor *fuw_record_throw(void *object, const struct type_info *type, exception_destructor *destructor,
				       enum exception_birth birth, const void *thrower);

/* NULL, or a record that lasts as long as that exception. Signal-safe. */
const struct throw_site *fuw_find_throw_site(const void *object);

/* fuw_record_throw() for wrap.c. Programs hold a copy of that file's code, so this is a promise like any other. */
FUW_API exception_destructor *fuw_throw_record(void *object, const struct type_info *type,
					       exception_destructor *destructor, enum exception_birth birth,
					       const void *thrower);

/* As in fastunwind.hpp. */
FUW_API size_t fuw_throw_site(const void *object, void **pcs, size_t max);

#endif
