/*
 * Which modules can never be unloaded. Those that were loaded at start-up come first in the loader's list: the
 * executable, the vDSO, the preloads, and all that these need. Being loaded when our constructor runs proves nothing.
 */
#include "setup/setup.h"

#include <string.h>
#include <sys/auxv.h>

uint64_t fuw_dynamic_value(const struct loaded *loaded, int64_t tag)
{
	for (const Elf64_Dyn *entry = loaded->dynamic; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

#ifdef __GLIBC__
/* The loader relocates the table's address in place, unless the section is read-only. */
static const char *dynamic_string(const struct loaded *loaded, uint64_t offset)
{
	const struct module *const module = &loaded->module;
	uint64_t table = fuw_dynamic_value(loaded, DT_STRTAB);

	if (table < module->start)
		table += module->image.bias;
	return table >= module->start && table + offset < module->end ? (const char *)(table + offset) : "";
}

static bool has_file_name(const struct loaded *loaded, const char *needed)
{
	const char *const slash = strrchr(loaded->name, '/');

	return strcmp(slash && !strchr(needed, '/') ? slash + 1 : loaded->name, needed) == 0;
}

static bool has_soname(const struct loaded *loaded, const char *needed)
{
	const uint64_t soname = fuw_dynamic_value(loaded, DT_SONAME);

	return soname && strcmp(dynamic_string(loaded, soname), needed) == 0;
}

/* The position of the first library that goes by a name, or 0. */
static size_t find_needed(const struct loaded *list, size_t count, const char *needed)
{
	size_t found = 0;

	while (found < count && !has_file_name(&list[found], needed))
		found++;
	/* Preloads come first, and one of them may stand in for the library under another file name. */
	for (size_t i = 0; i < found; i++)
		if (has_soname(&list[i], needed))
			return i;
	return found < count ? found : 0;
}

void fuw_mark_permanent(struct loaded *list, size_t count, bool has_executable)
{
	size_t initial = has_executable;

	for (size_t i = 0; i < initial && initial < count; i++)
		for (const Elf64_Dyn *entry = list[i].dynamic; entry && entry->d_tag != DT_NULL; entry++) {
			const size_t needed =
				entry->d_tag == DT_NEEDED
					? find_needed(list, count, dynamic_string(&list[i], entry->d_un.d_val))
					: 0;

			if (needed >= initial)
				initial = needed + 1;
		}

	const uint64_t vdso = getauxval(AT_SYSINFO_EHDR), here = (uintptr_t)fuw_mark_permanent;

	/* Another library that is marked NODELETE can still go, if the dlopen() that is loading it fails. */
	for (size_t i = 0; i < count; i++)
		list[i].module.is_permanent = i < initial || list[i].module.start == vdso ||
					      (here >= list[i].module.start && here < list[i].module.end);
}
#else
/* musl unloads nothing. */
void fuw_mark_permanent(struct loaded *list, size_t count, bool has_executable)
{
	(void)has_executable;
	for (size_t i = 0; i < count; i++)
		list[i].module.is_permanent = true;
}
#endif
