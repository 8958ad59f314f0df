#include "remote/module.h"

#include "core/arch/syscall.h"
#include "setup/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void drop_bytes(struct module_data *module)
{
	if (module->bytes && !module->is_borrowed)
		raw_unmap(module->bytes, module->size);
	module->bytes = NULL;
	module->is_borrowed = false;
}

static int map_file(struct module_data *module, const char *path)
{
	struct stat status;

	/* Merely opening a device or a FIFO could act or block. */
	if (stat(path, &status) != 0)
		return -errno;
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return -ENOEXEC;

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return -errno;

	void *const bytes = fstat(fd, &status) == 0 ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
						    : MAP_FAILED;
	const int error = bytes == MAP_FAILED ? -errno : 0;

	close(fd);
	module->bytes = error ? NULL : bytes;
	module->size = (size_t)status.st_size;
	return error;
}

static int take_image(struct module_data *module, const struct fuw_mapping *mapping)
{
	module->size = mapping->image_size;
	module->is_borrowed = mapping->flags & FUW_MAPPING_KEEP_IMAGE;
	if (module->is_borrowed) {
		module->bytes = (void *)mapping->image;
		return (uintptr_t)mapping->image % 8 ? -EINVAL : 0;
	}
	module->bytes = raw_map(module->size);
	if (!module->bytes)
		return module->size ? -ENOMEM : -ENOEXEC;
	memcpy(module->bytes, mapping->image, module->size);
	return 0;
}

static bool find_bias(struct image *image, const struct fuw_mapping *mapping)
{
	image->bias = mapping->bias;
	for (size_t i = 0; mapping->code_address && i < image->segment_count; i++) {
		const Elf64_Phdr *const segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    segment->p_offset + segment->p_filesz > mapping->code_offset) {
			image->bias =
				mapping->code_address - mapping->code_offset - (segment->p_vaddr - segment->p_offset);
			return true;
		}
	}
	return !mapping->code_address;
}

static bool has_build_id(const struct image *image, const struct identity *wanted)
{
	const struct section id = fuw_image_build_id(image);

	return !wanted->size || (id.size == wanted->size && memcmp(id.data, wanted->bytes, id.size) == 0);
}

/* Given what mapping the bytes gave: keeps them only if they are the module that is asked for. */
static int adopt(struct module_data *module, int error, const struct fuw_mapping *mapping, uint16_t machine)
{
	struct image image;

	if (error)
		return error;
	/* A debug file has the right build id, but no code. */
	if (!fuw_image_from_file(&image, module->bytes, module->size) || image.elf_machine != machine ||
	    !fuw_image_first_code(&image).size)
		error = -ENOEXEC;
	else if (!has_build_id(&image, &module->build_id))
		error = -ESTALE;
	else if (!find_bias(&image, mapping))
		error = -EINVAL;
	if (error)
		drop_bytes(module);
	else
		fuw_module_describe(&module->module, &image, NULL);
	return error;
}

/* The layouts of distributions and of perf's cache, then a plain copy. */
static bool find_in_folder(struct module_data *module, const char *folder, const struct fuw_mapping *mapping,
			   uint16_t machine, char *path)
{
	const char *const slash = mapping->path ? strrchr(mapping->path, '/') : NULL;
	char id[2 * FUW_BUILD_ID_MAX + 1];

	for (size_t i = 0; i < module->build_id.size; i++)
		snprintf(id + 2 * i, 3, "%02x", module->build_id.bytes[i]);
	for (int layout = 0; layout < (mapping->path ? 3 : 2); layout++) {
		const int length =
			layout == 2 ? snprintf(path, PATH_MAX, "%s/%s", folder, slash ? slash + 1 : mapping->path)
				    : snprintf(path, PATH_MAX, "%s/.build-id/%.2s/%s%s", folder, id, id + 2,
					       layout ? "/elf" : "");

		if (length < PATH_MAX && adopt(module, map_file(module, path), mapping, machine) == 0)
			return true;
	}
	return false;
}

static int find_file(struct module_data *module, const struct fuw_unwinder_config *config,
		     const struct fuw_mapping *mapping)
{
	const uint16_t machine = (uint16_t)config->machine;
	char path[PATH_MAX];
	int error = -ENOENT;

	if (mapping->image)
		error = adopt(module, take_image(module, mapping), mapping, machine);
	else if (mapping->path)
		error = adopt(module, map_file(module, mapping->path), mapping, machine);
	for (size_t i = 0; error && module->build_id.size && i <= config->module_dir_count; i++)
		if (find_in_folder(module, i < config->module_dir_count ? config->module_dirs[i] : "/usr/lib", mapping,
				   machine, path))
			return (module->path = strdup(path)) ? 0 : -ENOMEM;
	return error;
}

/* `gcc -static` makes no search table. Without memory for one, each search reads all of .eh_frame. */
static void index_frames(struct module_data *module)
{
	struct cfi *const cfi = &module->module.cfi;
	uint64_t address, size;

	if (!cfi->frames.size && module->bytes &&
	    fuw_image_find_section(&module->module.image, ".eh_frame", &address, &size)) {
		cfi->frames = fuw_image_bytes_at(&module->module.image, address);
		cfi->frames.size = size <= cfi->frames.size ? size : 0;
	}

	const size_t count = cfi->frames.size ? fuw_cfi_build_index(cfi, NULL, 0) : 0;

	if (count && (module->index = calloc(count, sizeof *module->index)))
		fuw_cfi_build_index(cfi, module->index, count);
}

static void load_table(struct module_data *module, uint16_t machine)
{
	struct table_folders folders;
	char path[PATH_MAX];

	fuw_find_table_folders(&folders);
	if (module->bytes)
		fuw_load_table(&folders, &module->module, &module->files, path);
	else
		fuw_load_table_for(&folders, &module->build_id, &(struct image){.elf_machine = machine}, &module->files,
				   path);
	if (module->files.table_path)
		module->files.table_path = module->table_path = strdup(path);
}

static void set_build_id(struct module_data *module, const uint8_t *bytes, size_t size)
{
	module->build_id = (struct identity){.size = (uint8_t)size, .is_build_id = true};
	if (size)
		memcpy(module->build_id.bytes, bytes, size);
}

static int fill(struct module_data *module, const struct fuw_unwinder_config *config, const struct fuw_mapping *mapping)
{
	struct module *const core = &module->module;

	set_build_id(module, mapping->build_id, mapping->build_id ? mapping->build_id_size : 0);

	const int error = find_file(module, config, mapping);

	/* A table alone will do, but it does not know where in the file its code lies. */
	if (error && (error == -ENOMEM || !module->build_id.size || mapping->code_address))
		return error;
	if (!error) {
		const struct section id = fuw_image_build_id(&core->image);

		set_build_id(module, id.data, id.size);
		if (!core->cfi.index)
			index_frames(module);
	}
	if (!core->table.data)
		load_table(module, (uint16_t)config->machine);
	fuw_module_add_files(core, &module->files);
	if (error && !core->table.data)
		return error;
	if (error) {
		core->image.bias = mapping->bias;
		core->start = core->table.base + mapping->bias;
		core->end = core->start + core->table.span;
	}
	if (core->start >= core->end)
		return -EINVAL;
	if (!module->path)
		module->path = strdup(mapping->path ? mapping->path : "");
	core->path = module->path;
	return module->path ? 0 : -ENOMEM;
}

static void release_data(struct module_data *data)
{
	if (!data || atomic_fetch_sub(&data->users, 1) > 1)
		return;
	if (data->files.table.data)
		raw_unmap((void *)data->files.table.data, data->files.table.size);
	drop_bytes(data);
	free(data->frames);
	free(data->index);
	free(data->path);
	free(data->table_path);
	free(data);
}

static void release_table(struct given_table *table)
{
	if (table && atomic_fetch_sub(&table->users, 1) == 1)
		free(table);
}

static struct module_data *make_data(void)
{
	struct module_data *const data = calloc(1, sizeof *data);

	if (data)
		atomic_init(&data->users, 1);
	return data;
}

/* Given what filling in the data gave. Takes the data over. */
static int place(struct module_data *data, int error, struct snapshot_module **result)
{
	*result = error ? NULL : calloc(1, sizeof **result);
	if (!*result) {
		release_data(data);
		return error ? error : -ENOMEM;
	}
	(*result)->module = data->module;
	(*result)->data = data;
	return 0;
}

int fuw_snapshot_module_open(const struct fuw_unwinder_config *config, const struct fuw_mapping *mapping,
			     struct snapshot_module **result)
{
	struct module_data *const data = make_data();

	return place(data, data ? fill(data, config, mapping) : -ENOMEM, result);
}

static int fill_for_code(struct module_data *data, const struct fuw_code_range *code, uint16_t machine)
{
	data->is_code_range = true;
	data->keeps_frame_pointer = code->flags & FUW_CODE_RANGE_KEEPS_FRAME_POINTER;
	data->module = (struct module){.start = code->start, .end = code->end, .cfi.elf_machine = machine};
	if (!code->eh_frame)
		return 0;
	data->frames = malloc(code->eh_frame_size);
	if (!data->frames)
		return -ENOMEM;
	data->module.cfi.frames = (struct section){memcpy(data->frames, code->eh_frame, code->eh_frame_size),
						   code->eh_frame_size, code->eh_frame_address};
	if (!fuw_cfi_build_index(&data->module.cfi, NULL, 0))
		return -EINVAL;
	index_frames(data);
	return 0;
}

int fuw_snapshot_module_for_code(const struct fuw_code_range *code, uint16_t machine, struct snapshot_module **result)
{
	struct module_data *const data = make_data();

	return place(data, data ? fill_for_code(data, code, machine) : -ENOMEM, result);
}

struct snapshot_module *fuw_snapshot_module_share(const struct snapshot_module *from, uint64_t start, uint64_t end,
						  uint64_t shift)
{
	struct snapshot_module *const copy = malloc(sizeof *copy);

	if (!copy)
		return NULL;
	*copy = *from;
	atomic_fetch_add(&copy->data->users, 1);
	if (copy->table)
		atomic_fetch_add(&copy->table->users, 1);
	copy->module.start = start;
	copy->module.end = end;
	copy->module.image.bias += shift;
	copy->module.text.address += shift;
	copy->module.cfi.frames.address += shift;
	copy->module.cfi.index_base += shift;
	return copy;
}

static int check_table(const struct snapshot_module *module, uint16_t machine, const struct table *table)
{
	const struct module_data *const data = module->data;
	struct identity identity = data->build_id;

	if (!fuw_table_checksum_holds(table))
		return -EBADMSG;
	if (table->elf_machine != machine || !fuw_snapshot_module_is_intact(module))
		return -ESTALE;
	if (data->is_code_range)
		return 0;
	if (data->bytes)
		fuw_image_identity(&module->module.image, &identity);
	return fuw_table_is_for(table, &identity) && (!data->bytes || fuw_table_fits_code(table, &module->module.image))
		       ? 0
		       : -ESTALE;
}

int fuw_snapshot_module_set_table(struct snapshot_module *module, uint16_t machine, const void *bytes, size_t size)
{
	struct given_table *const given = size < SIZE_MAX / 2 ? malloc(sizeof *given + size) : NULL;
	struct table table;

	if (!given)
		return -ENOMEM;

	const int error = fuw_table_open(&table, memcpy(given->bytes, bytes, size), size) == TABLE_OK
				  ? check_table(module, machine, &table)
				  : -EBADMSG;

	if (error) {
		free(given);
		return error;
	}
	atomic_init(&given->users, 1);
	release_table(module->table);
	module->table = given;
	module->module.table = table;
	module->module.table_state = FUW_TABLE_FILE;
	module->module.files = NULL;
	return 0;
}

void fuw_snapshot_module_close(struct snapshot_module *module)
{
	if (!module)
		return;
	release_table(module->table);
	release_data(module->data);
	free(module);
}

bool fuw_snapshot_module_is_intact(const struct snapshot_module *module)
{
	const struct module_data *const data = module->data;

	return !data->bytes || (fuw_readable((const uint8_t *)data->bytes + data->size - 1, 1) &&
				has_build_id(&data->module.image, &data->build_id));
}
