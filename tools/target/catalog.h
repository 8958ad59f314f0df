/*
 * The files of the modules that a command has met, each once, however many targets map it. The catalog takes hold of
 * a file when it hears of it, so the file may then be deleted or replaced. It keeps no descriptor.
 *
 * One thread at a time may use a catalog and its targets.
 */
#ifndef FUW_TARGET_CATALOG_H
#define FUW_TARGET_CATALOG_H

#include <elf.h>
#include <fastunwind-snapshot.h>

struct catalog;
struct module_file;
struct recording;

/* What it points to must outlive the catalog. */
struct catalog_config {
	uint16_t elf_machine;	    /* 0 for this machine */
	const char *sysroot;	    /* NULL for / */
	const char *const *folders; /* searched for modules and debug files, by build id */
	size_t folder_count;
	struct recording *recording; /* gets frames and notes. With NULL, notes are printed as warnings. */
	const char *advice;	     /* NULL, or the way out, for the warning of a lost file */
	bool keeps_mangled_names;    /* of generated code */
	bool fetches_modules;	     /* from debuginfod, if the environment names a server */
	bool is_brief;		     /* the command ends soon, or reads a file, so nothing needs to be copied */
};

struct catalog *catalog_open(const struct catalog_config *config);

/* Waits for the table that is being compiled, if any. Close the targets first. */
void catalog_close(struct catalog *catalog);

#define VDSO_NAME "[vdso]"

/* What is known of a module's file. All but the path may be zero. */
struct file_clues {
	const char *path; /* as its process knows it, or VDSO_NAME */
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t inode;
	pid_t pid;		    /* a process that has it mapped, and may still run */
	const char *root;	    /* its root, where that has other mounts and the caller keeps them within reach */
	uint64_t start, end;	    /* exactly one of that process's mappings of it */
	const Elf64_Phdr *segments; /* as they are loaded */
	size_t segment_count;
};

/*
 * Finds the file: by the descriptor, which may be -1 and stays the caller's, by its path here and in the process's
 * root, through /proc, or in the folders. Never NULL: a file that cannot be had is kept as lost.
 */
struct module_file *catalog_take(struct catalog *catalog, const struct file_clues *clues, int fd);

/* The latest one that was taken with that path and build id, or NULL. */
struct module_file *catalog_find(const struct catalog *catalog, const char *path, const uint8_t *build_id,
				 size_t build_id_size);

/* Fills in the module, build id and image of a frame, so that tools/symbolize names it. Warns once of a lost file. */
struct stack_frame;
void module_file_describe(struct module_file *file, struct stack_frame *frame);

/* The function that its own symbol table has at a link-time address, or NULL. It reads all of that table. */
const char *module_file_symbol(const struct module_file *file, uint64_t address);

/* Whether a warning of the symbolizer names a file that has had its warning. */
bool catalog_has_warned_of(const struct catalog *catalog, const char *text);

/* Spares a symbolizer a second wait for, and a second warning of, a server that has failed the catalog. */
struct fuw_symbolizer;
void catalog_share_server_state(const struct catalog *catalog, struct fuw_symbolizer *symbolizer);

/* Tables. All commands share one cache of them. */

/* Makes the cache's folder. Gives the value for FASTUNWIND_PATH, for free(), or NULL after a note. */
char *catalog_table_path(struct catalog *catalog);

/* Has a background thread bring the file's table in the cache up to date. Never waits; may be repeated. */
void module_file_request_table(struct module_file *file);

/* Whether that request is still being served. */
bool module_file_awaits_table(const struct module_file *file);

/* Once it is served: the table, which lasts as long as the catalog, or NULL. */
const void *module_file_table(const struct module_file *file, size_t *size);

/* For poll(2): readable when a request has been served since the last catalog_pending_tables(). */
int catalog_table_events(struct catalog *catalog);
size_t catalog_pending_tables(struct catalog *catalog);

#endif
