/* unw_local_addr_space and the calls that take it. Our caches need no tuning, but libunwind still uses its own. */
#include "compat/cursor.h"
#include "compat/original.h"
#include "compat/procedure.h"

/* Stands in until a real libunwind is found. Larger than its struct, since a call that we leave alone may write. */
static uint64_t stand_in[8192];

struct unw_addr_space *UNW_LOCAL(local_addr_space) = (struct unw_addr_space *)stand_in;

static struct unw_addr_space *local_space(void)
{
	return __atomic_load_n(&UNW_LOCAL(local_addr_space), __ATOMIC_RELAXED);
}

void fuw_compat_adopt_address_space(void)
{
	static struct original variable = {.name = NAME_OF(UNW_LOCAL(local_addr_space))};
	struct unw_addr_space *const *const theirs = (struct unw_addr_space *const *)libunwind_original(&variable);
	struct unw_addr_space *const space = theirs ? *theirs : (struct unw_addr_space *)stand_in;

	if (space != local_space())
		__atomic_store_n(&UNW_LOCAL(local_addr_space), space, __ATOMIC_RELAXED);
}

static __attribute__((constructor)) void adopt_at_start(void)
{
	fuw_compat_adopt_address_space();
}

/* What libunwind calls that space, or NULL when it is not in use. It may have been unloaded, or loaded anew. */
static struct unw_addr_space *their_space(struct unw_addr_space *space)
{
	if ((void *)space != stand_in && space != local_space())
		return space;
	if ((void *)local_space() != stand_in)
		fuw_compat_adopt_address_space();
	space = local_space();
	return (void *)space == stand_in ? NULL : space;
}

int UNW_LOCAL(set_caching_policy)(struct unw_addr_space *space, int policy)
{
	space = their_space(space);
	return space ? CALL_LIBUNWIND(UNW_LOCAL(set_caching_policy), space, policy) : 0;
}

int UNW_LOCAL(set_cache_size)(struct unw_addr_space *space, size_t size, int flag)
{
	space = their_space(space);
	return space ? CALL_LIBUNWIND(UNW_LOCAL(set_cache_size), space, size, flag) : 0;
}

void UNW_COMMON(flush_cache)(struct unw_addr_space *space, uint64_t low, uint64_t high)
{
	space = their_space(space);
	if (space)
		CALL_ORIGINAL(UNW_COMMON(flush_cache), libunwind_original(&original), (void)0, space, low, high);
}

int UNW_LOCAL(get_proc_info_by_ip)(struct unw_addr_space *space, uint64_t pc, struct unw_proc_info *info, void *arg)
{
	space = their_space(space);
	return space ? CALL_LIBUNWIND(UNW_LOCAL(get_proc_info_by_ip), space, pc, info, arg)
		     : fuw_compat_procedure_info(pc, info);
}

/* The calls with this prefix know no space but the local one. */
int UNW_LOCAL(get_proc_name_by_ip)(struct unw_addr_space *space, uint64_t pc, char *name, size_t size, uint64_t *offset,
				   void *arg)
{
	(void)space, (void)arg;
	return fuw_compat_procedure_name(pc, pc, name, size, offset);
}
