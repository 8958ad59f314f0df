/* Adds modules and children to the family's store. Signal-safe and lock-free. */
#include "preload/common/private.h"

#include "core/base/sleep.h"

void *live_store_at(uint32_t place, size_t size)
{
	const size_t offset = (size_t)place * STORE_UNIT;
	char *const start = place ? shared_reach(&live_store_memory, offset + size) : NULL;

	return start ? start + offset : NULL;
}

struct stored_module *live_module_at(uint32_t number)
{
	return live_store_at(live_store->modules[number], sizeof(struct stored_module) + PATH_MAX);
}

static bool is_relative(const struct fuw_module *module)
{
	return module->path && *module->path && *module->path != '/' && !is_vdso_path(module->path);
}

/* What is stored behind the current folder. */
static const char *tail_of(const char *path)
{
	return strncmp(path, "./", 2) == 0 ? path + 2 : path;
}

static bool is_module(const struct stored_module *stored, const struct fuw_module *module, const char *path)
{
	const size_t stored_length = strlen(stored->path), length = strlen(tail_of(path));
	/* A relative path was stored behind the current folder of that time. */
	const size_t skipped = is_relative(module) && stored_length > length ? stored_length - length : 0;

	return !stored->is_replaced && stored->build_id_size == module->build_id_size &&
	       memcmp(stored->build_id, module->build_id, module->build_id_size) == 0 &&
	       strcmp(stored->path + skipped, tail_of(path)) == 0;
}

/* Gives its place, or 0. */
static uint32_t add_module(const struct fuw_module *module, const char *path)
{
	const size_t path_size = strlen(tail_of(path)) + 1, folder_room = is_relative(module) ? PATH_MAX / 2 : 0;
	const size_t size = sizeof(struct stored_module) + folder_room + path_size;
	const uint32_t place = store_take(live_store, size);
	struct stored_module *const stored = live_store_at(place, size);

	if (!stored)
		return 0;

	const int64_t folder_size = folder_room ? RAW_SYSCALL(SYS_getcwd, stored->path, folder_room) : 0;

	if (folder_size > 0)
		stored->path[folder_size - 1] = '/';
	memcpy(stored->path + (folder_size > 0 ? folder_size : 0), tail_of(path), path_size);
	memcpy(stored->build_id, module->build_id, module->build_id_size);
	stored->build_id_size = (uint8_t)module->build_id_size;
	return place;
}

static uint32_t mix(uint32_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x01000193;
	return hash;
}

uint32_t live_module(const struct fuw_module *module)
{
	const char *const path = module->path ? module->path : module->code_name;
	const uint32_t hash = mix(mix(0, module->build_id, module->build_id_size), path, strlen(path));
	uint32_t mine = 0;

	for (uint32_t probe = 0; probe < MODULE_SLOTS; probe++) {
		const uint32_t number = (hash / 256 + probe) % MODULE_SLOTS;
		uint32_t found = live_store->modules[number];

		if (!number)
			continue;
		if (!found && !mine && !(mine = add_module(module, path)))
			break;
		if (!found && atomic_compare_exchange_strong(&live_store->modules[number], &found, mine))
			return number;

		const struct stored_module *const stored = live_module_at(number);

		if (stored && is_module(stored, module, path))
			return number;
	}
	live_store->out_of_modules = true;
	return 0;
}

struct stored_child *live_note_child(const char *path, enum obstacle obstacle)
{
	if (!live_store || live_store->is_abandoned)
		return NULL;

	const size_t length = strnlen(path, PATH_MAX - 1), size = sizeof(struct stored_child) + length + 1;
	const uint32_t place = store_take(live_store, size);
	struct stored_child *const child = live_store_at(place, size);

	if (!child) {
		live_store->out_of_children = true;
		return NULL;
	}
	child->obstacle = obstacle;
	child->time_ns = monotonic_ns();
	memcpy(child->path, path, length);

	uint32_t older = live_store->newest_child;

	do
		child->older = older;
	while (!atomic_compare_exchange_weak(&live_store->newest_child, &older, place));
	return child;
}
