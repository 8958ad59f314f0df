/* The inside of the catalog, for the other parts of tools/target. */
#ifndef FUW_TARGET_MODULE_FILE_H
#define FUW_TARGET_MODULE_FILE_H

#include "core/image/image.h"
#include "recording/recording.h"
#include "symbols/debuginfod.h"
#include "symbols/demangle.h"
#include "symbols/symbolizer.h"
#include "target/catalog.h"

#include <pthread.h>
#include <sys/stat.h>

enum table_progress { TABLE_NOT_ASKED, TABLE_QUEUED, TABLE_COMPILING, TABLE_SERVED };

/* Variables of a module that lead to a list of generated code. */
struct list_head {
	uint64_t address, size;
	bool is_for_gdb; /* else libgcc's */
};

/* A frame of generated code in the recording. Its name may not have been written yet. */
struct generated_frame {
	struct jit_files *files;
	const char *listed_name; /* may be NULL */
	uint64_t address, time_ns;
	uint32_t frame;
};

struct module_file {
	struct catalog *catalog;
	const char *path;
	struct module_file *earlier; /* the one before it with this path */
	struct identity build_id;    /* size 0 when none is known */
	uint64_t inode;		     /* as its process knew it, or 0 */
	int error;		     /* 0 while we hold it, else why not. -ENOEXEC: it is no module. */
	struct image image;	     /* over a mapping of the file, or of a copy */
	char *found_path;	     /* where we opened it; NULL for what came from memory */
	uint64_t version;	     /* see file_version() */
	struct section debug_copy;   /* of a debug file in another mount namespace */
	bool is_copy, has_warned;
	struct module_source source;
	uint32_t recorded; /* its module in the recording, or 0 */

	struct fuw_unwinder *unwinder; /* holds it at bias 0, for targets to share */
	bool has_own_table;	       /* embedded, or on FASTUNWIND_PATH */
	bool has_taken_table;	       /* the unwinder has the compiler's */
	_Atomic enum table_progress progress;
	struct section table; /* the compiler's result. It may be read once progress is TABLE_SERVED. */
	bool has_failed;      /* likewise */
	struct module_file *next_queued;
	struct index frame_sizes;

	const struct runtime *runtime; /* may be NULL */
	bool has_list_heads;
	RECORDED(struct list_head) list_heads;
};

struct known_path {
	char *text;
	struct module_file *latest;
};

struct file_in_folder {
	char *path;
	struct identity build_id;
};

/* The background thread and its queue. */
struct compiler {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	bool has_thread, must_end;
	struct module_file *first, *last;
	size_t pending;
	int events; /* an eventfd, or -1 */
};

struct catalog {
	struct catalog_config config;
	RECORDED(struct known_path) paths;
	struct index path_index;
	RECORDED(struct module_file *) files;
	uint64_t copied_bytes;
	RECORDED(struct file_in_folder) folder_entries;
	bool has_listed_folders;
	struct file_server server;
	char *table_folder; /* NULL without a cache */
	struct compiler compiler;
	_Atomic uint32_t tables_served;
	RECORDED(struct jit_files *) jit_files; /* of the targets that were closed */
	RECORDED(struct generated_frame) generated_frames;
	struct name_cache readable_names;
};

/* A copy that lasts as long as the catalog. Equal texts give one pointer. */
const char *catalog_path(struct catalog *catalog, const char *text);

/* The file that was taken last with that path, or NULL. */
struct module_file *catalog_latest(const struct catalog *catalog, const char *path);

/* Adds a file that is lost. */
struct module_file *catalog_add(struct catalog *catalog, const struct file_clues *clues, int error);

/* As that, unless an equal one is there. */
struct module_file *catalog_lost(struct catalog *catalog, const struct file_clues *clues, int error);

/* As catalog_take(), but looks only at that path. NULL sets the error. */
struct module_file *catalog_take_only(struct catalog *catalog, const struct file_clues *clues, const char *path,
				      int *error);

/* Adds a file from an anonymous mapping, which it takes over. NULL unless that is the module of the clues. */
struct module_file *catalog_adopt(struct catalog *catalog, const struct file_clues *clues, void *bytes, size_t size);

/* A sentence for the recording, or else a warning. */
void catalog_note(struct catalog *catalog, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline const char *catalog_root(const struct catalog *catalog)
{
	return catalog->config.sysroot ? catalog->config.sysroot : "";
}

/* Changes when a file is replaced or written to. Never 0. */
uint64_t file_version(const struct stat *status);

bool module_file_is_at(const struct module_file *file, const char *path);

/* False for a lost file, and for one that was cut short or overwritten while we had it mapped. */
bool module_file_is_intact(const struct module_file *file);

/* Why it cannot be had, in words that follow its path. */
const char *module_file_loss(const struct module_file *file);

/* As module_file_describe(), without the warning. */
void module_file_origin(const struct module_file *file, struct stack_frame *frame);

/* With its newest table. It is empty if neither the file nor a table can be had. */
const struct fuw_unwinder *module_file_unwinder(struct module_file *file);

/* Compiles its table on this thread, or waits for the background thread to finish it. */
void module_file_await_table(struct module_file *file);

void compiler_start(struct catalog *catalog);
void compiler_stop(struct catalog *catalog);

struct fuw_unwinder *unwinder_for(uint16_t elf_machine);

#endif
