/* The list of files, and what is said of them. find_file.c fills it. */
#include "target/module_file.h"

#include "common/message.h"
#include "core/arch/host.h"
#include "core/base/hash.h"
#include "symbolize/stack.h"
#include "target/generated.h"
#include "target/runtimes.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct catalog *catalog_open(const struct catalog_config *config)
{
	struct catalog *catalog = allocate(1, sizeof *catalog);

	catalog->config = *config;
	if (!config->elf_machine)
		catalog->config.elf_machine = host_machine()->elf_machine;
	compiler_start(catalog);
	return catalog;
}

static void free_file(struct module_file *file)
{
	fuw_unwinder_destroy(file->unwinder);
	if (file->image.file)
		munmap((void *)file->image.file, file->image.file_size);
	if (file->debug_copy.data)
		munmap((void *)file->debug_copy.data, file->debug_copy.size);
	index_free(&file->frame_sizes);
	free((void *)file->table.data);
	free(file->list_heads.at);
	free((void *)file->source.root);
	free(file->found_path);
	free(file);
}

void catalog_close(struct catalog *catalog)
{
	if (!catalog)
		return;
	compiler_stop(catalog);
	if (fuw_server_close)
		fuw_server_close(&catalog->server);
	for (size_t i = 0; i < catalog->files.count; i++)
		free_file(catalog->files.at[i]);
	for (size_t i = 0; i < catalog->paths.count; i++)
		free(catalog->paths.at[i].text);
	for (size_t i = 0; i < catalog->folder_entries.count; i++)
		free(catalog->folder_entries.at[i].path);
	for (size_t i = 0; i < catalog->jit_files.count; i++)
		jit_files_free(catalog->jit_files.at[i]);
	fuw_name_cache_free(&catalog->readable_names);
	free(catalog->jit_files.at);
	free(catalog->generated_frames.at);
	free(catalog->files.at);
	free(catalog->paths.at);
	free(catalog->folder_entries.at);
	index_free(&catalog->path_index);
	free(catalog);
}

static struct known_path *intern(struct catalog *catalog, const char *text)
{
	const uint64_t hash = fuw_hash(text, strlen(text), 0);

	for (uint32_t collisions = 0;; collisions++) {
		const uint32_t at = index_intern(&catalog->path_index, hash, collisions, catalog->paths.count);

		if (at == catalog->paths.count)
			APPEND(catalog->paths, (struct known_path){.text = format_string("%s", text)});
		if (strcmp(catalog->paths.at[at].text, text) == 0)
			return &catalog->paths.at[at];
	}
}

const char *catalog_path(struct catalog *catalog, const char *text)
{
	return intern(catalog, text)->text;
}

struct module_file *catalog_latest(const struct catalog *catalog, const char *path)
{
	return intern((struct catalog *)catalog, path)->latest;
}

struct module_file *catalog_add(struct catalog *catalog, const struct file_clues *clues, int error)
{
	struct module_file *file = allocate(1, sizeof *file);
	struct known_path *path = intern(catalog, clues->path);

	file->catalog = catalog;
	file->path = path->text;
	file->earlier = path->latest;
	file->source = (struct module_source){.identity = catalog->files.count + 1};
	file->runtime = runtime_of_module(file->path);
	file->inode = clues->inode;
	file->error = error;
	file->build_id = (struct identity){.size = (uint8_t)clues->build_id_size, .is_build_id = true};
	if (clues->build_id_size)
		memcpy(file->build_id.bytes, clues->build_id, clues->build_id_size);
	path->latest = file;
	return APPEND(catalog->files, file);
}

struct module_file *catalog_find(const struct catalog *catalog, const char *path, const uint8_t *build_id,
				 size_t build_id_size)
{
	struct module_file *lost = NULL;

	for (struct module_file *file = catalog_latest(catalog, path); file; file = file->earlier) {
		if (file->build_id.size != build_id_size ||
		    (build_id_size && memcmp(file->build_id.bytes, build_id, build_id_size) != 0))
			continue;
		if (!file->error || !build_id_size)
			return file;
		lost = lost ? lost : file;
	}
	return lost;
}

void catalog_note(struct catalog *catalog, const char *format, ...)
{
	struct text_buffer buffer;
	va_list arguments;

	va_start(arguments, format);
	vfprintf(text_buffer_open(&buffer), format, arguments);
	va_end(arguments);

	char *text = text_buffer_close(&buffer);

	if (catalog->config.recording)
		recording_note(catalog->config.recording, "%s", text);
	else
		message("warning: %s", text);
	free(text);
}

uint64_t file_version(const struct stat *status)
{
	const uint64_t facts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
				  (uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec};

	return fuw_hash(facts, sizeof facts, 0) | 1;
}

bool module_file_is_at(const struct module_file *file, const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 && file_version(&status) == file->version;
}

bool module_file_is_intact(const struct module_file *file)
{
	if (file->error || !fuw_readable(file->image.file + file->image.file_size - 1, 1))
		return false;

	const struct section id = fuw_image_build_id(&file->image);

	return id.size == file->build_id.size && (!id.size || memcmp(id.data, file->build_id.bytes, id.size) == 0);
}

const char *module_file_loss(const struct module_file *file)
{
	switch (file->error) {
	case 0:
		return "was overwritten by another build";
	case -ESTALE:
		return "is another build than the process had loaded";
	case -ENOEXEC:
		return "is not a program or library of the process's machine";
	case -ENOENT:
		return "was not found";
	case -ENOMEM:
		return "cannot be read for lack of memory";
	case -EMFILE:
		return "cannot be read for lack of descriptors";
	default:
		return "cannot be read";
	}
}

void module_file_origin(const struct module_file *file, struct stack_frame *frame)
{
	char *plain = format_string("%s%s", catalog_root(file->catalog), file->path);
	struct section image = file->debug_copy;

	if (!image.data && !module_file_is_at(file, plain) && module_file_is_intact(file))
		image = (struct section){.data = file->image.file, .size = file->image.file_size};
	/* Whatever lies at that path is wrong, and without a build id nothing else would keep its names out. */
	if (!image.data && file->error && !file->build_id.size)
		image.data = (const uint8_t *)"";
	free(plain);
	frame->module = file->path;
	frame->source = &file->source;
	frame->image = image.data;
	frame->image_size = image.size;
	frame->build_id_size = file->build_id.size;
	memcpy(frame->build_id, file->build_id.bytes, file->build_id.size);
}

void module_file_describe(struct module_file *file, struct stack_frame *frame)
{
	module_file_origin(file, frame);
	if (strcmp(file->path, VDSO_NAME) == 0)
		frame->module = "linux-vdso.so.1";
	if (!file->error || file->has_warned)
		return;
	file->has_warned = true;
	catalog_note(file->catalog, "%s%s %s, so stacks may end in it%s%s", catalog_root(file->catalog), file->path,
		     module_file_loss(file), file->catalog->config.advice ? "; " : "",
		     file->catalog->config.advice ? file->catalog->config.advice : "");
}

const char *module_file_symbol(const struct module_file *file, uint64_t address)
{
	struct symbol_list symbols;

	if (!module_file_is_intact(file) || (!fuw_image_symbols(&file->image, SHT_SYMTAB, &symbols) &&
					     !fuw_image_symbols(&file->image, SHT_DYNSYM, &symbols)))
		return NULL;
	for (const Elf64_Sym *symbol = symbols.at; symbol < symbols.at + symbols.count; symbol++)
		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && address - symbol->st_value < symbol->st_size &&
		    symbol->st_name < symbols.names_size)
			return symbols.names + symbol->st_name;
	return NULL;
}

bool catalog_has_warned_of(const struct catalog *catalog, const char *text)
{
	for (size_t i = 0; i < catalog->files.count; i++)
		if (catalog->files.at[i]->has_warned && strstr(text, catalog->files.at[i]->path))
			return true;
	return false;
}

void catalog_share_server_state(const struct catalog *catalog, struct fuw_symbolizer *symbolizer)
{
	fuw_symbolizer_follow_server(symbolizer, &catalog->server);
}
