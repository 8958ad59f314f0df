/* From the files and folders on a command line to jobs. */
#include "common/memory.h"
#include "common/message.h"
#include "tables/compile/batch.h"

#include <errno.h>
#include <fts.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct gatherer {
	const struct batch_options *options;
	struct jobs *jobs;
	char *root;
	void *files; /* a tsearch() tree of struct file_id */
};

struct file_id {
	dev_t device;
	ino_t inode;
};

static int compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct file_id));
}

/* Links give many names to one file. */
static bool is_new(struct gatherer *gatherer, const struct stat *status)
{
	struct file_id *id = allocate(1, sizeof *id);

	*id = (struct file_id){status->st_dev, status->st_ino};

	struct file_id *const *found = tsearch(id, &gatherer->files, compare_ids);

	if (found && *found == id)
		return true;
	free(id);
	return !found;
}

/* Gives the path by which the file can be opened, for free(). */
static char *usable_path(const struct gatherer *gatherer, const char *path)
{
	char *resolved = *gatherer->root ? resolve_in_root(gatherer->root, path) : NULL;

	return resolved ? resolved : format_string("%s", path);
}

static void add_job(struct gatherer *gatherer, const char *path, bool is_named, bool is_listed)
{
	struct jobs *jobs = gatherer->jobs;
	struct stat status;

	if (stat(path, &status) == 0 && !is_new(gatherer, &status))
		return;
	jobs->items = reserve(jobs->items, &jobs->capacity, jobs->count + 1, sizeof *jobs->items);
	jobs->items[jobs->count++] =
		(struct job){.path = format_string("%s", path), .is_named = is_named, .is_listed = is_listed};
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void report_unlisted(struct gatherer *gatherer, const char *path, int error)
{
	message("cannot list %s: %s; check its permissions", path, strerror(error));
	gatherer->jobs->failures++;
}

/* Follows links to files, but not to folders, which could lead anywhere. */
static void add_link(struct gatherer *gatherer, const char *path)
{
	char *target = resolve_in_root(gatherer->root, path);
	struct stat status;

	if (target && stat(target, &status) == 0 && S_ISREG(status.st_mode))
		add_job(gatherer, target, false, false);
	free(target);
}

static void add_folder(struct gatherer *gatherer, char *path)
{
	char *const roots[] = {path, NULL};
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);

	gatherer->jobs->has_folder = true;
	if (!walk) {
		report_unlisted(gatherer, path, errno);
		return;
	}
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_F)
			add_job(gatherer, entry->fts_path, false, false);
		else if (entry->fts_info == FTS_SL)
			add_link(gatherer, entry->fts_path);
		else if (entry->fts_errno && entry->fts_errno != ENOENT) /* another run's temporary file may vanish */
			report_unlisted(gatherer, entry->fts_path, entry->fts_errno);
	}
	fts_close(walk);
}

static void add_dependencies(struct gatherer *gatherer)
{
	struct jobs *jobs = gatherer->jobs;

	for (size_t i = 0, count = jobs->count; i < count; i++) {
		const bool is_named = jobs->items[i].is_named;
		struct path_list libraries = {0};

		/* A plugin in a folder often needs what only its host's search path has. */
		if (!list_dependencies(jobs->items[i].path, gatherer->options->sysroot, false, &libraries) && is_named)
			jobs->failures++;
		for (size_t j = 0; j < libraries.count; j++)
			add_job(gatherer, libraries.paths[j], false, is_named);
		path_list_free(&libraries);
	}
}

void gather_jobs(char *const *inputs, size_t count, const struct batch_options *options, struct jobs *jobs)
{
	struct gatherer gatherer = {.options = options, .jobs = jobs, .root = canonical_root(options->sysroot)};
	struct path_list folders = {0};
	struct stat status;

	*jobs = (struct jobs){0};
	for (size_t i = 0; i < count; i++) {
		char *path = usable_path(&gatherer, inputs[i]);

		if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
			path_list_add(&folders, path);
		} else {
			add_job(&gatherer, path, true, true);
			free(path);
		}
	}
	for (size_t i = 0; i < folders.count; i++)
		add_folder(&gatherer, folders.paths[i]);
	if (options->with_dependencies)
		add_dependencies(&gatherer);
	path_list_free(&folders);
	tdestroy(gatherer.files, free);
	free(gatherer.root);
}
