/* The table cache that all commands share, and the thread that fills it. */
#include "target/module_file.h"

#include "common/output.h"
#include "tables/compile/stored.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

static char *cache_folder(void)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (cache && *cache == '/')
		return format_string("%s/fastunwind/tables", cache);
	return home && *home == '/' ? format_string("%s/.cache/fastunwind/tables", home) : NULL;
}

void compiler_start(struct catalog *catalog)
{
	catalog->table_folder = cache_folder();
	catalog->compiler.events = -1;
	pthread_mutex_init(&catalog->compiler.lock, NULL);
	pthread_cond_init(&catalog->compiler.changed, NULL);
}

void compiler_stop(struct catalog *catalog)
{
	struct compiler *compiler = &catalog->compiler;

	pthread_mutex_lock(&compiler->lock);
	compiler->must_end = true;
	pthread_cond_broadcast(&compiler->changed);
	pthread_mutex_unlock(&compiler->lock);
	if (compiler->has_thread)
		pthread_join(compiler->thread, NULL);
	if (compiler->events >= 0)
		close(compiler->events);
	free(catalog->table_folder);
}

static bool can_use_cache(const struct catalog *catalog)
{
	return catalog->table_folder && try_making_folders(catalog->table_folder) &&
	       access(catalog->table_folder, W_OK) == 0;
}

char *catalog_table_path(struct catalog *catalog)
{
	const char *others = getenv("FASTUNWIND_PATH"), *folder = catalog->table_folder;

	if (folder && !strchr(folder, ':') && try_making_folders(folder))
		return others && *others ? format_string("%s:%s", others, folder) : format_string("%s", folder);
	catalog_note(catalog, "tables cannot be kept, so captures may be slower and stop in code without unwind data; "
			      "set XDG_CACHE_HOME to a writable folder with no colon in its path");
	return NULL;
}

/* Takes the path over. The bytes are for free(). */
static struct section read_table(char *path)
{
	struct stored_table stored;
	struct section bytes = {0};

	if (stored_read(&stored, path, true)) {
		bytes = (struct section){.data = stored.data, .size = stored.table.size};
		stored.data = NULL;
	}
	stored_free(&stored);
	free(path);
	return bytes;
}

static void compile_from(struct module_file *file, const char *path)
{
	const struct catalog *catalog = file->catalog;
	const struct compile_options options = {
		.sysroot = catalog->config.sysroot, .quiet_skips = true, .quiet_errors = true};
	enum compile_result result = COMPILE_FAILED;
	struct compiled_table table;
	char *table_path = NULL;

	if (can_use_cache(catalog))
		result = compile_and_write(path, catalog->table_folder, NULL, &options, &table_path, &table);
	if (result == COMPILE_DONE || result == COMPILE_UP_TO_DATE) {
		file->table = read_table(table_path);
		return;
	}
	free(table_path);
	if (result == COMPILE_FAILED && (result = compile_file(path, &options, &table)) == COMPILE_DONE)
		file->table = (struct section){.data = table.data, .size = table.size};
	file->has_failed = result == COMPILE_FAILED;
}

/* The compiler reads a path, and the file may have none left. */
static void compile_copy(struct module_file *file)
{
	const int fd = memfd_create("module", MFD_CLOEXEC);
	char *path = format_string("/proc/self/fd/%d", fd);

	if (fd >= 0 && write(fd, file->image.file, file->image.file_size) == (ssize_t)file->image.file_size)
		compile_from(file, path);
	if (fd >= 0)
		close(fd);
	free(path);
}

/* Holds the lock before and after. */
static void serve(struct module_file *file)
{
	struct compiler *compiler = &file->catalog->compiler;

	file->progress = TABLE_COMPILING;
	pthread_mutex_unlock(&compiler->lock);
	/* The compiler would keep a file system busy that a copy has set free. */
	if (!file->is_copy && module_file_is_at(file, file->found_path))
		compile_from(file, file->found_path);
	else if (module_file_is_intact(file))
		compile_copy(file);
	pthread_mutex_lock(&compiler->lock);
	file->progress = TABLE_SERVED;
	file->catalog->tables_served++;
	compiler->pending--;
	if (compiler->events >= 0)
		eventfd_write(compiler->events, 1);
	pthread_cond_broadcast(&compiler->changed);
}

static void *serve_queue(void *arg)
{
	struct compiler *compiler = arg;

	pthread_mutex_lock(&compiler->lock);
	while (!compiler->must_end) {
		struct module_file *file = compiler->first;

		if (!file) {
			pthread_cond_wait(&compiler->changed, &compiler->lock);
			continue;
		}
		compiler->first = file->next_queued;
		if (file->progress == TABLE_QUEUED)
			serve(file);
	}
	pthread_mutex_unlock(&compiler->lock);
	return NULL;
}

/* The command's own thread takes every signal. */
static bool start_thread(struct compiler *compiler)
{
	sigset_t all, before;

	if (compiler->has_thread)
		return true;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	compiler->has_thread = pthread_create(&compiler->thread, NULL, serve_queue, compiler) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return compiler->has_thread;
}

void module_file_request_table(struct module_file *file)
{
	struct compiler *compiler = &file->catalog->compiler;

	if (file->error || file->progress != TABLE_NOT_ASKED)
		return;
	if (!start_thread(compiler)) {
		file->has_failed = true;
		file->progress = TABLE_SERVED;
		return;
	}
	pthread_mutex_lock(&compiler->lock);
	file->progress = TABLE_QUEUED;
	compiler->pending++;
	*(compiler->first ? &compiler->last->next_queued : &compiler->first) = file;
	compiler->last = file;
	pthread_cond_broadcast(&compiler->changed);
	pthread_mutex_unlock(&compiler->lock);
}

void module_file_await_table(struct module_file *file)
{
	struct compiler *compiler = &file->catalog->compiler;

	if (file->error)
		return;
	pthread_mutex_lock(&compiler->lock);
	compiler->pending += file->progress == TABLE_NOT_ASKED;
	if (file->progress < TABLE_COMPILING)
		serve(file);
	while (file->progress != TABLE_SERVED)
		pthread_cond_wait(&compiler->changed, &compiler->lock);
	pthread_mutex_unlock(&compiler->lock);
}

bool module_file_awaits_table(const struct module_file *file)
{
	const enum table_progress progress = file->progress;

	return progress == TABLE_QUEUED || progress == TABLE_COMPILING;
}

const void *module_file_table(const struct module_file *file, size_t *size)
{
	const struct section table = file->progress == TABLE_SERVED ? file->table : (struct section){0};

	*size = table.size;
	return table.data;
}

int catalog_table_events(struct catalog *catalog)
{
	struct compiler *compiler = &catalog->compiler;

	pthread_mutex_lock(&compiler->lock);
	if (compiler->events < 0)
		compiler->events = eventfd(catalog->tables_served, EFD_CLOEXEC | EFD_NONBLOCK);
	pthread_mutex_unlock(&compiler->lock);
	return compiler->events;
}

size_t catalog_pending_tables(struct catalog *catalog)
{
	struct compiler *compiler = &catalog->compiler;
	eventfd_t served;

	pthread_mutex_lock(&compiler->lock);
	if (compiler->events >= 0)
		eventfd_read(compiler->events, &served);

	const size_t pending = compiler->pending;

	pthread_mutex_unlock(&compiler->lock);
	return pending;
}

struct fuw_unwinder *unwinder_for(uint16_t elf_machine)
{
	const struct fuw_unwinder_config config = {.size = sizeof config, .machine = elf_machine};
	struct fuw_unwinder *unwinder;

	if (fuw_unwinder_create(&config, &unwinder) != 0)
		out_of_memory();
	return unwinder;
}

/* The unwinder finds an embedded table, and those on FASTUNWIND_PATH. With a build id, that serves a lost file too. */
static void open_unwinder(struct module_file *file)
{
	const bool is_held = module_file_is_intact(file);
	const struct fuw_mapping mapping = {.size = sizeof mapping,
					    .build_id = file->build_id.bytes,
					    .build_id_size = file->build_id.size,
					    .image = is_held ? file->image.file : NULL,
					    .image_size = is_held ? file->image.file_size : 0,
					    .flags = FUW_MAPPING_KEEP_IMAGE};
	struct fuw_module module = {.size = sizeof module};

	file->unwinder = unwinder_for(file->catalog->config.elf_machine);
	if (fuw_unwinder_add(file->unwinder, &mapping) != 0 || !is_held ||
	    fuw_unwinder_find(file->unwinder, fuw_image_first_code(&file->image).address, &module) != 0)
		return;
	file->has_own_table = module.table_state == FUW_TABLE_EMBEDDED || module.table_state == FUW_TABLE_FILE;
}

const struct fuw_unwinder *module_file_unwinder(struct module_file *file)
{
	if (!file->unwinder)
		open_unwinder(file);
	if (file->progress == TABLE_SERVED && file->table.data && !file->has_taken_table) {
		file->has_taken_table = true;
		fuw_unwinder_set_table(file->unwinder, fuw_image_first_code(&file->image).address, file->table.data,
				       file->table.size);
	}
	return file->unwinder;
}
