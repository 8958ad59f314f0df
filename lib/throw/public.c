/* What libfastunwind-throw exports. The crash helper has the hook too, and must not hide these. */
#include "throw/sites.h"

#include <string.h>

exception_destructor *fuw_throw_record(void *object, const struct type_info *type, exception_destructor *destructor,
				       enum exception_birth birth, const void *thrower)
{
	return fuw_record_throw(object, type, destructor, birth, thrower);
}

size_t fuw_throw_site(const void *object, void **pcs, size_t max)
{
	const struct throw_site *const site = fuw_find_throw_site(object);
	const size_t count = !site ? 0 : site->count < max ? site->count : max;

	if (count)
		memcpy(pcs, site->pcs, count * sizeof *pcs);
	return count;
}
