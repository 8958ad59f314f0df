#include "session/family.h"

#include "target/frames.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct family *family_open(struct catalog *catalog, uint64_t id, int store_fd, int stacks_fd)
{
	struct family family = {.id = id, .catalog = catalog};
	const bool has_store = view_open(&family.store, store_fd, true);

	if (view_open(&family.stacks, stacks_fd, false) && has_store && view_update(&family.store) &&
	    family.store.size >= sizeof(struct store) && family.stacks.size >= stacks_size(EMPTY_STACK + 1))
		return memcpy(allocate(1, sizeof family), &family, sizeof family);

	const int error = errno;

	view_close(&family.store);
	view_close(&family.stacks);
	errno = error;
	return NULL;
}

static struct store *store_of(const struct family *family)
{
	return (struct store *)family->store.bytes;
}

/* Copies a record and the path behind it, because the program may still write there. Gives the path, for free(). */
static char *read_record(struct family *family, uint32_t place, void *record, size_t size)
{
	const size_t offset = (size_t)place * STORE_UNIT;

	view_update(&family->store);
	if (!place || offset + size >= family->store.size)
		return NULL;

	const char *const start = family->store.bytes + offset;
	const size_t left = family->store.size - offset - size;

	memcpy(record, start, size);
	return format_string("%.*s", (int)(left < PATH_MAX ? left : PATH_MAX), start + size);
}

void family_abandon(struct family *family)
{
	store_of(family)->is_abandoned = true;
}

void family_close(struct family *family, struct untraced *untraced)
{
	struct stored_child child;
	char *path;

	view_update(&family->store);

	/* The program could have made the list a circle. */
	size_t left = family->store.size / sizeof child;

	for (uint32_t place = store_of(family)->newest_child;
	     left-- && (path = read_record(family, place, &child, offsetof(struct stored_child, path)));
	     place = child.older) {
		untraced_add_child(untraced, &child, path);
		free(path);
	}
	if (store_of(family)->out_of_children)
		untraced_add(untraced,
			     "a program ran out of memory, so it is not known whether its children were traced");
	if (untraced->recording && store_of(family)->out_of_stacks)
		recording_note(untraced->recording,
			       "a program had no room for more stacks, so the later ones are missing: "
			       "memory ran out, or there were over 16 million distinct frames");
	if (untraced->recording && store_of(family)->out_of_modules)
		recording_note(untraced->recording,
			       "a program had no room for more modules, so frames in the later ones are "
			       "bare addresses: memory ran out, or there were over 16,000");
	view_close(&family->store);
	view_close(&family->stacks);
	for (size_t i = 0; i < family->modules.count; i++)
		free(family->modules.at[i].path);
	free(family->modules.at);
	free(family->known.at);
	free(family->awaiting.at);
	index_free(&family->module_index);
	free(family);
}

/* Gives its position in the family's modules. */
static uint32_t find_module(struct family *family, uint32_t number, pid_t pid, int fd)
{
	const uint32_t at = index_intern(&family->module_index, number, 0, family->modules.count);
	struct stored_module stored = {0};

	if (at < family->modules.count)
		return at;

	char *const path =
		read_record(family, store_of(family)->modules[number], &stored, offsetof(struct stored_module, path));
	const bool is_vdso = path && is_vdso_path(path);
	const struct file_clues clues = {
		.path = is_vdso ? VDSO_NAME : path,
		.build_id = stored.build_id,
		.build_id_size = stored.build_id_size <= FUW_BUILD_ID_MAX ? stored.build_id_size : 0,
		.pid = pid,
	};

	APPEND(family->modules, (struct family_module){number,
						       is_vdso || (path && (*path == '/' || fd >= 0))
							       ? catalog_take(family->catalog, &clues, fd)
							       : NULL,
						       path});
	return at;
}

void family_add_module(struct family *family, uint32_t number, pid_t pid, int fd, bool needs_table)
{
	const uint32_t at = find_module(family, number % MODULE_SLOTS, pid, fd);

	/* The loader lists it first. */
	if (!family->program)
		family->program = family->modules.at[at].file;
	if (!needs_table || !family->modules.at[at].file)
		return;
	module_file_request_table(family->modules.at[at].file);
	APPEND(family->awaiting, at);
}

static void hand_over_table(struct family *family, const struct family_module *module)
{
	struct store *const store = store_of(family);
	const size_t offset = (size_t)store->modules[module->number] * STORE_UNIT;
	const uint32_t count = store->table_count;
	size_t size = 0;
	const void *const table = module_file_table(module->file, &size);

	if (!table || count >= MODULE_SLOTS || offset + sizeof(struct stored_module) > family->store.size)
		return;

	struct stored_module *const stored = (struct stored_module *)(family->store.bytes + offset);
	const uint32_t place = stored->table ? 0 : store_take(store, size);

	if (!place || !view_write(&family->store, (size_t)place * STORE_UNIT, table, size))
		return;
	stored->table_size = (uint32_t)size;
	stored->table = place;
	store->tables[count] = (uint16_t)module->number;
	store->table_count = count + 1;
}

void family_hand_over_tables(struct family *family)
{
	size_t kept = 0;

	for (size_t i = 0; i < family->awaiting.count; i++) {
		const struct family_module *const module = &family->modules.at[family->awaiting.at[i]];

		if (module_file_awaits_table(module->file))
			family->awaiting.at[kept++] = family->awaiting.at[i];
		else
			hand_over_table(family, module);
	}
	family->awaiting.count = kept;
}

static const struct stored_stacks *stacks_of(const struct family *family)
{
	return (const struct stored_stacks *)family->stacks.bytes;
}

uint32_t traced_stack_end(const struct traced *traced)
{
	struct family *const family = traced->family;
	const uint64_t end = (uint64_t)stacks_of(family)->taken + EMPTY_STACK + 1;

	view_update(&family->stacks);

	const uint64_t room = (family->stacks.size - stacks_size(0)) / sizeof(struct stored_stack);

	return (uint32_t)(end < room ? end : room < LIVE_MAX_STACKS ? room : LIVE_MAX_STACKS);
}

static uint32_t frame_for(struct traced *traced, struct recording *recording, uint64_t word)
{
	const uint32_t number = (uint32_t)(word >> ADDRESS_BITS) % MODULE_SLOTS;
	const uint64_t address = word & ((UINT64_C(1) << ADDRESS_BITS) - 1);

	if (!number)
		return target_frame(traced->target, address);

	const uint32_t at = find_module(traced->family, number, traced->pid, -1);
	const struct family_module *const module = &traced->family->modules.at[at];

	if (module->file)
		return module_file_frame(module->file, address);
	return recording_named_frame(recording, recording_module_of_kind(recording, CODE_GENERATED, "[generated]"),
				     module->path ? module->path : "[generated code]", "", 0);
}

uint32_t traced_stack(struct traced *traced, struct recording *recording, uint32_t id)
{
	struct family *family = traced->family;
	uint32_t path[RECORDING_MAX_DEPTH], length = 0;

	if (id >= family->known.count && id >= traced_stack_end(traced))
		return 0;
	while (family->known.count <= id)
		APPEND(family->known, (struct known_stack){0});
	while (id > EMPTY_STACK && !family->known.at[id].stack) {
		const uint32_t caller = stacks_of(family)->at[id].caller;

		if (caller >= id || length == RECORDING_MAX_DEPTH)
			return 0;
		path[length++] = id;
		id = caller;
	}

	struct known_stack known = family->known.at[id];

	if (known.depth + length > RECORDING_MAX_DEPTH)
		return 0;
	while (length--) {
		known.stack = recording_stack(recording, known.stack,
					      frame_for(traced, recording, stacks_of(family)->at[path[length]].frame));
		known.depth++;
		family->known.at[path[length]] = known;
	}
	return known.stack;
}
