/*
 * usage: replay path ROOT | id [FOLDER]
 * Walks the records on standard input, with modules found by path or by build id, and compares with their truth.
 * Prints each module's table state.
 */
#include "tests/snapshot/record.h"

#include <fastunwind-snapshot.h>
#include <stdio.h>
#include <string.h>

static struct record record;

static size_t read_trampoline(void *arg, uint64_t address, void *buffer, size_t size)
{
	const uint64_t skipped = address - record.trampoline_address;

	(void)arg;
	if (skipped >= sizeof record.trampoline)
		return 0;
	size = size < sizeof record.trampoline - skipped ? size : sizeof record.trampoline - skipped;
	memcpy(buffer, record.trampoline + skipped, size);
	return size;
}

static bool add_modules(struct fuw_unwinder *unwinder, const char *root)
{
	for (size_t i = 0; i < record.module_count; i++) {
		const char *name = record.modules[i].path;
		char path[1024];
		const struct fuw_mapping mapping = {.size = sizeof mapping,
						    .path = root ? path : NULL,
						    .build_id = record.modules[i].build_id,
						    .build_id_size = record.modules[i].build_id_size,
						    .bias = record.modules[i].bias};

		snprintf(path, sizeof path, "%s%s", root && *name == '/' ? root : "", name);

		const int error = fuw_unwinder_add(unwinder, &mapping);

		if (error) {
			printf("%s: %s\n", name, strerror(-error));
			return false;
		}
	}
	return true;
}

static bool walk_is_true(struct fuw_unwinder *unwinder)
{
	void *pcs[64];
	struct fuw_trace trace = {.size = sizeof trace, .pcs = pcs, .max = 64, .context = record.context};
	const struct fuw_snapshot snapshot = {.size = sizeof snapshot,
					      .stack = record.stack,
					      .stack_size = record.stack_size,
					      .stack_address = record.stack_address,
					      .read = read_trampoline};
	bool is_true = fuw_unwinder_walk(unwinder, &snapshot, &trace) == 0 && trace.stop == FUW_STOP_COMPLETE &&
		       trace.count == record.truth_count && trace.count > 8;

	printf("%zu frames, stop %s\n", trace.count, fuw_stop_name(trace.stop));
	for (size_t i = 0; i < trace.count; i++) {
		struct fuw_module module = {.size = sizeof module};

		fuw_unwinder_find(unwinder, (uintptr_t)pcs[i], &module);
		printf("%p %p %s\n", pcs[i], (void *)record.truth[i], fuw_table_state_name(module.table_state));
		is_true &= !record.truth[i] || record.truth[i] == (uintptr_t)pcs[i];
	}
	return is_true;
}

int main(int argc, char **argv)
{
	const bool by_path = argc == 3 && strcmp(argv[1], "path") == 0;
	int true_count = 0;

	while (fread(&record, sizeof record, 1, stdin)) {
		const struct fuw_unwinder_config config = {.size = sizeof config,
							   .module_dirs = (const char *const *)argv + 2,
							   .module_dir_count = argc == 3 && !by_path,
							   .machine = record.machine};
		struct fuw_unwinder *unwinder;

		true_count += fuw_unwinder_create(&config, &unwinder) == 0 &&
			      add_modules(unwinder, by_path ? argv[2] : NULL) && walk_is_true(unwinder);
		fuw_unwinder_destroy(unwinder);
	}
	return true_count != 2;
}
