/* An unwinder's list of modules. */
#include "remote/unwinder.h"

#include "core/arch/host.h"
#include "core/base/sized.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool copy_folders(struct fuw_unwinder_config *copy, const struct fuw_unwinder_config *config)
{
	char **const folders = calloc(config->module_dir_count + 1, sizeof *folders);

	copy->module_dirs = (const char *const *)folders;
	for (size_t i = 0; folders && i < config->module_dir_count && (folders[i] = strdup(config->module_dirs[i]));
	     i++)
		copy->module_dir_count++;
	return folders && copy->module_dir_count == config->module_dir_count;
}

static bool config_is_understood(const struct fuw_unwinder_config *config)
{
	if (!struct_is_understood(config, config->size, sizeof *config))
		return false;
	for (size_t i = 0; i < config->module_dir_count; i++)
		if (!config->module_dirs || !config->module_dirs[i])
			return false;
	return !config->machine || (config->machine <= UINT16_MAX && machine_for((uint32_t)config->machine));
}

int fuw_unwinder_create(const struct fuw_unwinder_config *config, struct fuw_unwinder **unwinder)
{
	static const struct fuw_unwinder_config defaults = {.size = sizeof defaults};
	const int saved_errno = errno;

	if (unwinder)
		*unwinder = NULL;
	if (!config)
		config = &defaults;
	if (!unwinder || !config_is_understood(config))
		return -EINVAL;

	struct fuw_unwinder *const made = calloc(1, sizeof *made);

	if (made && copy_folders(&made->config, config)) {
		made->config.machine = config->machine ? config->machine : host_machine()->elf_machine;
		*unwinder = made;
	} else {
		fuw_unwinder_destroy(made);
	}
	errno = saved_errno;
	return *unwinder ? 0 : -ENOMEM;
}

static void forget_rules(struct fuw_unwinder *unwinder)
{
	fuw_known_rules_clear(&unwinder->return_rules);
	fuw_known_rules_clear(&unwinder->interrupted_rules);
}

/* The position of the first module that ends after the address, or module_count. */
static size_t first_after(const struct fuw_unwinder *unwinder, uint64_t address)
{
	size_t low = 0, high = unwinder->module_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (unwinder->modules[middle]->module.end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Gives where a module of that range belongs. */
static size_t remove_range(struct fuw_unwinder *unwinder, uint64_t start, uint64_t end)
{
	const size_t first = first_after(unwinder, start);
	size_t kept = first;

	for (; kept < unwinder->module_count && unwinder->modules[kept]->module.start < end; kept++)
		fuw_snapshot_module_close(unwinder->modules[kept]);
	if (kept == first)
		return first;
	memmove(unwinder->modules + first, unwinder->modules + kept, (unwinder->module_count - kept) * sizeof(void *));
	unwinder->module_count -= kept - first;
	forget_rules(unwinder);
	return first;
}

void fuw_unwinder_destroy(struct fuw_unwinder *unwinder)
{
	const int saved_errno = errno;

	if (!unwinder)
		return;
	remove_range(unwinder, 0, UINT64_MAX);
	for (size_t i = 0; i < unwinder->config.module_dir_count; i++)
		free((void *)unwinder->config.module_dirs[i]);
	free((void *)unwinder->config.module_dirs);
	free(unwinder->modules);
	free(unwinder);
	errno = saved_errno;
}

/* Takes the module over, also when it fails. */
static int insert(struct fuw_unwinder *unwinder, struct snapshot_module *module)
{
	if (unwinder->module_count == unwinder->module_capacity) {
		const size_t capacity = 2 * unwinder->module_capacity + 16;
		struct snapshot_module **const modules = realloc(unwinder->modules, capacity * sizeof(void *));

		if (!modules) {
			fuw_snapshot_module_close(module);
			return -ENOMEM;
		}
		unwinder->modules = modules;
		unwinder->module_capacity = capacity;
	}

	const size_t at = remove_range(unwinder, module->module.start, module->module.end);

	memmove(unwinder->modules + at + 1, unwinder->modules + at, (unwinder->module_count++ - at) * sizeof(void *));
	unwinder->modules[at] = module;
	return 0;
}

/* The struct of release 1.0 ends before the flags. */
static bool read_mapping(struct fuw_mapping *whole, const struct fuw_mapping *given)
{
	const size_t known = given->size < sizeof *whole ? offsetof(struct fuw_mapping, flags) : sizeof *whole;

	if (!struct_is_understood(given, given->size, known))
		return false;
	*whole = (struct fuw_mapping){0};
	memcpy(whole, given, known);
	return !(whole->flags & ~(uint64_t)FUW_MAPPING_KEEP_IMAGE) && whole->build_id_size <= FUW_BUILD_ID_MAX &&
	       (whole->path || whole->image || (whole->build_id && whole->build_id_size));
}

int fuw_unwinder_add(struct fuw_unwinder *unwinder, const struct fuw_mapping *mapping)
{
	const int saved_errno = errno;
	struct snapshot_module *module;
	struct fuw_mapping whole;

	if (!unwinder || !mapping || !read_mapping(&whole, mapping))
		return -EINVAL;

	int error = fuw_snapshot_module_open(&unwinder->config, &whole, &module);

	if (!error)
		error = insert(unwinder, module);
	errno = saved_errno;
	return error;
}

int fuw_unwinder_share(struct fuw_unwinder *unwinder, uint64_t start, uint64_t end, const struct fuw_unwinder *from,
		       uint64_t from_start)
{
	if (!unwinder || !from || start >= end || from->config.machine != unwinder->config.machine)
		return -EINVAL;

	const struct snapshot_module *const original = fuw_unwinder_module_at(from, from_start);

	if (!original)
		return -ENOENT;

	const int saved_errno = errno;
	struct snapshot_module *const module = fuw_snapshot_module_share(original, start, end, start - from_start);
	const int error = module ? insert(unwinder, module) : -ENOMEM;

	errno = saved_errno;
	return error;
}

int fuw_unwinder_add_code(struct fuw_unwinder *unwinder, const struct fuw_code_range *code)
{
	const int saved_errno = errno;
	struct snapshot_module *module;

	if (!unwinder || !code || !struct_is_understood(code, code->size, sizeof *code) || code->start >= code->end ||
	    !code->eh_frame != !code->eh_frame_size || code->flags & ~(uint64_t)FUW_CODE_RANGE_KEEPS_FRAME_POINTER ||
	    (code->eh_frame && code->flags))
		return -EINVAL;

	int error = fuw_snapshot_module_for_code(code, (uint16_t)unwinder->config.machine, &module);

	if (!error)
		error = insert(unwinder, module);
	errno = saved_errno;
	return error;
}

int fuw_unwinder_set_loader(struct fuw_unwinder *unwinder, fuw_module_loader *load, void *arg)
{
	if (!unwinder)
		return -EINVAL;
	unwinder->load = load;
	unwinder->load_arg = arg;
	return 0;
}

struct snapshot_module *fuw_unwinder_module_at(const struct fuw_unwinder *unwinder, uint64_t address)
{
	const size_t at = first_after(unwinder, address);

	return at < unwinder->module_count && unwinder->modules[at]->module.start <= address ? unwinder->modules[at]
											     : NULL;
}

int fuw_unwinder_remove(struct fuw_unwinder *unwinder, uint64_t address)
{
	const int saved_errno = errno;

	if (!unwinder)
		return -EINVAL;
	if (!fuw_unwinder_module_at(unwinder, address))
		return -ENOENT;
	remove_range(unwinder, address, address + 1);
	errno = saved_errno;
	return 0;
}

int fuw_unwinder_find(const struct fuw_unwinder *unwinder, uint64_t address, struct fuw_module *out)
{
	if (!unwinder || !out)
		return -EINVAL;

	const struct snapshot_module *const module = fuw_unwinder_module_at(unwinder, address);

	if (!module)
		return -ENOENT;

	/* The file may have changed, so the build id comes from our copy. */
	struct module without_file = module->module;

	without_file.image.segment_count = 0;

	const int error = fuw_module_export(&without_file, out);

	if (!error) {
		out->build_id_size = module->data->build_id.size;
		memcpy(out->build_id, module->data->build_id.bytes, module->data->build_id.size);
	}
	return error;
}

int fuw_unwinder_set_table(struct fuw_unwinder *unwinder, uint64_t address, const void *table, size_t size)
{
	if (!unwinder || !table)
		return -EINVAL;

	const int saved_errno = errno;
	struct snapshot_module *const module = fuw_unwinder_module_at(unwinder, address);
	const int error =
		module ? fuw_snapshot_module_set_table(module, (uint16_t)unwinder->config.machine, table, size)
		       : -ENOENT;

	if (!error)
		forget_rules(unwinder);
	errno = saved_errno;
	return error;
}
