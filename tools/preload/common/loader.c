/*
 * Follows the loader. dlopen is not replaced, because it searches the RPATH of whoever calls it. Instead, the start-up
 * code of every module calls __gmon_start__ if somebody defines that, before the module's own constructors.
 *
 * Once the program runs, nothing here waits for the fastunwind command or takes the lock of dl_iterate_phdr(3), which
 * a fork by another thread would leave locked in the child.
 */
#include "preload/common/private.h"

#include "core/arch/syscall.h"
#include "self/space/private.h"
#include "setup/refresh.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

FUW_API void __gmon_start__(void);

static _Atomic bool is_following, is_polling;
static _Atomic uint32_t tables_seen;

/* By number, the start of each module that waits for its table. */
static _Atomic uintptr_t awaiting[MODULE_SLOTS];

__attribute__((weak)) void live_own_work(bool begins)
{
	(void)begins;
}

__attribute__((weak)) void live_module_opens(const void *address)
{
	(void)address;
}

__attribute__((weak)) void live_program_starts(void)
{
}

void live_reset_loader(void)
{
	is_polling = false;
}

/* False when it is to be tried again. */
static bool adopt_table(uint32_t number)
{
	const uintptr_t start = awaiting[number];
	const struct stored_module *const module = start ? live_module_at(number) : NULL;
	const void *const table = module && module->table ? live_store_at(module->table, module->table_size) : NULL;

	return !table || fuw_private_adopt_table((const void *)start, table, module->table_size) != -EBUSY;
}

void live_poll_tables(void)
{
	if (!live_store || tables_seen == live_store->table_count || atomic_exchange(&is_polling, true))
		return;
	while (tables_seen < live_store->table_count &&
	       adopt_table(live_store->tables[tables_seen % MODULE_SLOTS] % MODULE_SLOTS))
		tables_seen++;
	is_polling = false;
}

/* Never 0. */
static uint64_t version_of(int fd)
{
	struct stat status = {0};

	if (fd >= 0)
		RAW_SYSCALL(SYS_fstat, fd, &status);
	return ((status.st_ino * 31 + (uint64_t)status.st_mtim.tv_sec) * 1000000007 + (uint64_t)status.st_mtim.tv_nsec)
		       << 1 |
	       1;
}

/* Gives the number of the module as it is in this version of its file, or 0. */
static uint32_t enter_version(const struct fuw_module *module, uint64_t version)
{
	const uint32_t number = live_module(module);
	struct stored_module *const stored = number ? live_module_at(number) : NULL;

	if (!stored || module->build_id_size || !stored->version || stored->version == version)
		return stored ? number : 0;
	stored->is_replaced = true;
	return live_module(module);
}

/* The file is opened here and now, since only now and in this process is its path sure to lead to it. */
static int announce(void *connection_pointer, const struct fuw_module *module)
{
	int *const connection = connection_pointer;
	const bool has_file = module->path && *module->path && !is_vdso_path(module->path);
	const int fd =
		has_file ? (int)RAW_SYSCALL(SYS_openat, AT_FDCWD, module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	const uint64_t version = version_of(fd);
	struct helper_request request = {
		.kind = REQUEST_MODULE,
		.number = has_file ? enter_version(module, version) : 0,
		.needs_table = module->table_state != FUW_TABLE_EMBEDDED && module->table_state != FUW_TABLE_FILE,
	};
	struct stored_module *const stored = request.number ? live_module_at(request.number) : NULL;

	if (stored && request.needs_table) {
		awaiting[request.number] = module->start;
		adopt_table(request.number);
	}
	if (stored && !stored->version && (*connection >= 0 || (*connection = live_connect()) >= 0) &&
	    (live_send(*connection, &request, &(struct enclosures){.fds = {fd}, .fd_count = fd >= 0}) == 0 ||
	     live_send(*connection, &request, &(struct enclosures){0}) == 0))
		stored->version = version;
	if (fd >= 0)
		RAW_SYSCALL(SYS_close, fd);
	return 0;
}

static void await_tables(int connection)
{
	char nothing;

	if (live_send(connection, &(struct helper_request){.kind = REQUEST_START}, &(struct enclosures){0}) != 0)
		return;
	while (RAW_SYSCALL(SYS_read, connection, &nothing, 1) == -EINTR)
		continue;
	live_poll_tables();
}

void live_load_tables(void)
{
	const int saved_errno = errno;
	int connection = -1;

	if (!live_store)
		return;
	live_own_work(true);
	is_following = true;
	fuw_module_visit(announce, &connection);
	/* A process further down does not wait, since the program that started it would notice. */
	if (connection >= 0 && RAW_SYSCALL(SYS_getppid, 0) == read_key_number(live_key.pid))
		await_tables(connection);
	if (connection >= 0)
		RAW_SYSCALL(SYS_close, connection);
	live_own_work(false);
	errno = saved_errno;
}

static void follow(const void *address)
{
	struct fuw_module module = {.size = sizeof module};
	int connection = -1;

	live_own_work(true);

	const bool is_confined = live_is_confined();

	live_module_opens(address);
	if (!is_confined)
		fuw_private_refresh_module(address);
	if (fuw_module_find(address, &module) == 0) {
		/* The C library unloads some of its own modules without dlclose(). */
		live_note_load(&module);
		if (!is_confined)
			announce(&connection, &module);
	}
	if (connection >= 0)
		RAW_SYSCALL(SYS_close, connection);
	live_poll_tables();
	live_own_work(false);
}

void __gmon_start__(void)
{
	const void *const caller = __builtin_return_address(0);
	const int saved_errno = errno;
	struct loaded_image loaded;
	const bool is_known = fuw_private_image_at((uintptr_t)caller, &loaded);

	if (is_following && !(is_known && loaded.is_permanent))
		follow(caller);
	else if (!is_following && is_known && getauxval(AT_ENTRY) - loaded.start < loaded.end - loaded.start)
		live_program_starts();
	errno = saved_errno;
}

FUW_API int dlclose(void *handle)
{
	static int (*_Atomic next)(void *);

	if (!next)
		next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");

	/* A handle is a link_map. While its own module stays, so do those that it needs. */
	const uintptr_t inside = (uintptr_t)((const struct link_map *)handle)->l_ld;
	const int result = next(handle);
	struct loaded_image loaded;

	if (!fuw_private_image_at(inside, &loaded))
		live_generation++;
	return result;
}
