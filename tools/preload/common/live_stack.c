/* Stores stacks as modules and link-time addresses, which keep their meaning after dlclose. All is signal-safe. */
#include "preload/common/live_private.h"

#include "core/arch/syscall.h"

/* Where a module was loaded. Only the generation changes once it is published. */
struct placement {
	uintptr_t start, end, bias;
	uint32_t module;
	_Atomic uint32_t generation; /* one more than the last in which it was seen there; 0 until published */
};

enum { MAX_PLACEMENTS = 2048, RECENT_SLOTS = 2048, GRANULE_BITS = 16 };

_Atomic uint32_t live_generation;
static struct placement placements[MAX_PLACEMENTS];
static _Atomic uint32_t placements_taken;
static _Atomic uint16_t recent[RECENT_SLOTS];

static char *text_of(uint32_t module)
{
	return live_store->text + (size_t)module * MODULE_UNIT;
}

const char *live_module_path(uint32_t module)
{
	return strchr(text_of(module), '\0') + 1;
}

static bool is_relative(const char *path)
{
	return *path != '/' && strchr(path, '/');
}

static bool is_module(uint32_t module, const char *build_id, const char *path)
{
	const char *stored = live_module_path(module);
	const size_t stored_length = strlen(stored), length = strlen(path);

	/* A relative path was stored behind the current folder of that time. */
	if (is_relative(path) && stored_length > length)
		stored += stored_length - length;
	return strcmp(text_of(module), build_id) == 0 && strcmp(stored, path) == 0;
}

static uint32_t add_module(const char *build_id, const char *path)
{
	const size_t id_size = strlen(build_id) + 1, path_size = strlen(path) + 1;
	const size_t folder_room = is_relative(path) ? PATH_MAX / 4 : 0;
	const uint32_t units = (uint32_t)((id_size + folder_room + path_size) / MODULE_UNIT + 1);

	if (live_store->units_taken >= MODULE_LIMIT)
		return 0;

	const uint32_t module = atomic_fetch_add(&live_store->units_taken, units) + 1;

	if (module + units > MODULE_LIMIT)
		return 0;

	char *next = mempcpy(text_of(module), build_id, id_size);
	const int64_t folder_size = folder_room ? RAW_SYSCALL(SYS_getcwd, next, folder_room) : 0;

	if (folder_size > 0) {
		next += folder_size;
		next[-1] = '/';
	}
	memcpy(next, path, path_size);
	return module;
}

static uint32_t mix(uint32_t hash, const char *text)
{
	for (; *text; text++)
		hash = (hash ^ (uint8_t)*text) * 0x01000193;
	return hash;
}

static const char *path_of(const struct fuw_module *module)
{
	if (!module->path)
		return *module->code_name ? module->code_name : "[generated code]";
	return strncmp(module->path, "linux-vdso.so", 13) == 0 ? VDSO_PATH : module->path;
}

uint32_t live_module(const struct fuw_module *module)
{
	const char *path = path_of(module);
	char build_id[2 * FUW_BUILD_ID_MAX + 1] = {0};
	uint32_t mine = 0;

	write_hex(build_id, module->build_id, module->build_id_size);

	const uint32_t hash = mix(mix(0, build_id), path);

	for (uint32_t probe = 0; probe < MODULE_SLOTS; probe++) {
		_Atomic uint16_t *slot = &live_store->slots[(hash + probe) % MODULE_SLOTS];
		uint16_t found = *slot;

		if (!found && !mine && !(mine = add_module(build_id, path)))
			break;
		if (!found && atomic_compare_exchange_strong(slot, &found, (uint16_t)mine))
			return mine;
		if (is_module(found, build_id, path))
			return found;
	}
	live_store->out_of_modules = true;
	return 0;
}

static uint64_t word_for(uint32_t module, uint64_t address)
{
	return (uint64_t)module << ADDRESS_BITS | (address & ((UINT64_C(1) << ADDRESS_BITS) - 1));
}

static bool holds(const struct placement *placement, uintptr_t address, uint32_t generation)
{
	/* Pairs with the stores in remember(). */
	return atomic_load_explicit(&placement->generation, memory_order_acquire) == generation &&
	       address - placement->start < placement->end - placement->start;
}

static uint32_t placement_count(void)
{
	const uint32_t taken = placements_taken;

	return taken < MAX_PLACEMENTS ? taken : MAX_PLACEMENTS;
}

/* Without room, every frame in this module is looked up afresh. */
static void remember(const struct fuw_module *module, uint32_t number, uint32_t generation)
{
	const uint32_t count = placement_count();

	for (struct placement *old = placements; old < placements + count; old++)
		if (old->generation && old->module == number && old->start == module->start &&
		    old->end == module->end) {
			old->generation = generation;
			return;
		}

	const uint32_t at = count < MAX_PLACEMENTS ? placements_taken++ : count;

	if (at >= MAX_PLACEMENTS)
		return;
	placements[at].start = module->start;
	placements[at].end = module->end;
	placements[at].bias = module->bias;
	placements[at].module = number;
	placements[at].generation = generation;
}

static __attribute__((noinline)) uint64_t look_up(uintptr_t address, uint32_t generation, _Atomic uint16_t *slot)
{
	struct fuw_module module = {.size = sizeof module};

	for (uint32_t at = placement_count(); at--;)
		if (holds(&placements[at], address, generation)) {
			atomic_store_explicit(slot, (uint16_t)at, memory_order_relaxed);
			return word_for(placements[at].module, address - placements[at].bias);
		}

	const uint32_t number = fuw_module_find((const void *)address, &module) == 0 ? live_module(&module) : 0;

	/* Registered code can go without a new generation. */
	if (number && module.path)
		remember(&module, number, generation);
	return word_for(number, number ? address - module.bias : address);
}

static inline uint64_t word_at(uintptr_t address, uint32_t generation)
{
	_Atomic uint16_t *slot = &recent[(address >> GRANULE_BITS) % RECENT_SLOTS];
	const struct placement *placement = &placements[atomic_load_explicit(slot, memory_order_relaxed)];

	return holds(placement, address, generation) ? word_for(placement->module, address - placement->bias)
						     : look_up(address, generation, slot);
}

uint32_t live_stack(void *const *pcs, size_t count, uint32_t *hints)
{
	if (!live_store || !count)
		return 0;

	struct fuw_depot *depot = (struct fuw_depot *)(live_store + 1);
	const uint32_t generation = live_generation + 1;
	uint32_t id = DEPOT_ROOT;

	for (size_t depth = 0; depth < count && id != DEPOT_FULL; depth++) {
		const uint64_t word = word_at((uintptr_t)pcs[count - 1 - depth] - 1, generation);
		const uint32_t hint = hints ? hints[depth] : 0;

		id = hint && depot->nodes[hint].pc == word && depot_caller(depot, hint) == id
			     ? hint
			     : fuw_private_depot_extend(depot, id, word);
		if (hints)
			hints[depth] = id;
	}
	if (id == DEPOT_FULL)
		live_store->out_of_stacks = true;
	return id;
}
