/* Goes into the user's module, where the linker's --wrap sends it the throws that a static C++ runtime would get. */
#include "throw/sites.h"

runtime_call __wrap___cxa_throw, __wrap___cxa_init_primary_exception;
runtime_call __real___cxa_throw, __real___cxa_init_primary_exception;
void __cxa_rethrow(void);

/* Our replacement would satisfy the linker. This makes it take the runtime's own object, which has __cxa_throw too. */
static __attribute__((used)) void (*const runtime_object)(void) = __cxa_rethrow;

void *__wrap___cxa_throw(void *object, const struct type_info *type, exception_destructor *destructor)
{
	destructor = fuw_throw_record(object, type, destructor, EXCEPTION_IS_THROWN, __builtin_return_address(0));
	return __real___cxa_throw(object, type, destructor);
}

void *__wrap___cxa_init_primary_exception(void *object, const struct type_info *type, exception_destructor *destructor)
{
	destructor = fuw_throw_record(object, type, destructor, EXCEPTION_IS_MADE, __builtin_return_address(0));
	return __real___cxa_init_primary_exception(object, type, destructor);
}
