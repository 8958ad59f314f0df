/*
 * Follows the loader. dlopen is not replaced, because it searches the RPATH of whoever calls it. Instead, the start-up
 * code of every module calls __gmon_start__ if somebody defines that, before the module's own constructors.
 */
#include "preload/common/live_private.h"

#include "core/arch/syscall.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

FUW_API void __gmon_start__(void);

static _Atomic bool following;
static _Atomic uint64_t seen_loads, seen_unloads;
static _Atomic uint8_t told[MODULE_LIMIT / 8]; /* a bit for each module that the session knows of */

struct changes {
	uint64_t loads, unloads;
};

struct telling {
	int connection; /* negative until needed */
	bool compiled;
};

static int read_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
	(void)size;
	*(struct changes *)changes = (struct changes){info->dlpi_adds, info->dlpi_subs};
	return 1;
}

/* Starts a generation if something was unloaded. Gives the number of modules ever loaded. */
static uint64_t notice_unloads(void)
{
	struct changes changes = {0};

	dl_iterate_phdr(read_changes, &changes);
	/* In this order, whoever finds the count up to date finds the generation raised. */
	if (seen_unloads != changes.unloads) {
		live_generation++;
		seen_unloads = changes.unloads;
	}
	return changes.loads;
}

static int tell_session(void *arg, const struct fuw_module *module)
{
	struct telling *telling = arg;
	const uint32_t number = live_module(module);
	const uint8_t bit = (uint8_t)(1U << number % 8);

	if (!number || atomic_fetch_or(&told[number / 8], bit) & bit || *live_module_path(number) != '/')
		return 0;
	if (telling->connection < 0 && (telling->connection = live_connect()) < 0)
		return 1;

	const bool has_table = module->table_state == FUW_TABLE_EMBEDDED || module->table_state == FUW_TABLE_FILE;
	struct request request = {.kind = has_table ? REQUEST_MODULE : REQUEST_TABLE};
	char done;

	strncat(request.text, live_module_path(number), sizeof request.text - 1);
	if (!live_send(telling->connection, &request, NULL, 0))
		return 1;
	while (!has_table && RAW_SYSCALL(SYS_read, telling->connection, &done, 1) == -EINTR)
		continue;
	telling->compiled |= !has_table;
	return 0;
}

void live_load_tables(void)
{
	const int saved_errno = errno;
	struct telling telling = {.connection = -1};

	if (!live_store)
		return;
	live_own_work(true);
	seen_loads = notice_unloads();
	following = true;
	fuw_refresh();
	fuw_module_visit(tell_session, &telling);
	if (telling.connection >= 0)
		RAW_SYSCALL(SYS_close, telling.connection);
	if (telling.compiled)
		fuw_refresh();
	live_own_work(false);
	errno = saved_errno;
}

void __gmon_start__(void)
{
	if (following && notice_unloads() != seen_loads)
		live_load_tables();
}

FUW_API int dlclose(void *handle)
{
	static int (*_Atomic next)(void *);

	if (!next)
		next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");

	const int result = next(handle);

	notice_unloads();
	return result;
}
