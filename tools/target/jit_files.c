/* Finds a process's perf map and jitdump. */
#include "target/generated.h"

#include "core/base/sleep.h"
#include "target/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For those who give no times. A file's time may also lag the clock by a tick. */
enum { FRESH_NS = 10 * NS_PER_MS, CLOCK_SLACK_S = 1 };

/* A server may change its user, or enter a container, after it has started. */
static void look_at_process(struct jit_files *files)
{
	char *path = format_string("/proc/%d/root/tmp", files->pid);
	struct process_identity identity;
	struct stat theirs, ours;

	if (proc_identify(files->pid, &identity) &&
	    (!files->start || identity.start - files->start <= 2 * CLOCK_SLACK_S)) {
		files->own_pid = identity.own_pid;
		files->owner = identity.user;
		files->start = files->start ? files->start : identity.start;
		if (files->own_folder < 0 && stat(path, &theirs) == 0 &&
		    (stat("/tmp", &ours) != 0 || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino))
			files->own_folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	}
	free(path);
}

struct jit_files *jit_files_open(struct catalog *catalog, pid_t pid, bool is_process)
{
	struct jit_files *files = allocate(1, sizeof *files);

	*files = (struct jit_files){.catalog = catalog,
				    .pid = pid,
				    .own_pid = pid,
				    .is_process = is_process,
				    .owner = geteuid(),
				    .own_folder = -1};
	if (!is_process)
		return files;
	look_at_process(files);

	char *folder = proc_link(pid, "cwd");

	if (folder)
		files->dump_path = format_string("%s/jit-%d.dump", folder, files->own_pid);
	free(folder);
	return files;
}

bool is_jitdump(const char *path)
{
	return fnmatch("jit-[0-9]*.dump", basename(path), 0) == 0;
}

void jit_files_note_mapping(struct jit_files *files, const char *path)
{
	if (files->dump || !is_jitdump(path))
		return;
	free(files->dump_path);
	files->dump_path = format_string("%s", path);
	files->read_ns = 0;
	/* It may be deleted before it is needed. */
	if (files->is_process && !files->catalog->config.is_brief)
		jit_files_update(files, 0);
}

/* Takes the path over. */
static void try_opening(struct jit_files *files, struct jit_file **file, char *path)
{
	struct stat status;

	if (!*file && lstat(path, &status) == 0 && status.st_mtime + CLOCK_SLACK_S >= files->start &&
	    fuw_jit_open(path, files->owner, file) == -EPERM && !files->has_warned) {
		files->has_warned = true;
		catalog_note(files->catalog,
			     "%s is not used, since it is not a regular file of the process's user or of root; "
			     "remove it, and have the process write it again",
			     files->own_folder < 0 ? path : basename(path));
	}
	free(path);
}

static void open_missing(struct jit_files *files)
{
	const char *root = catalog_root(files->catalog);

	if (files->is_process)
		look_at_process(files);

	char *folder = files->own_folder < 0 ? format_string("%s/tmp", root)
					     : format_string("/proc/self/fd/%d", files->own_folder);

	try_opening(files, &files->map, format_string("%s/perf-%d.map", folder, files->own_pid));
	if (files->dump_path && files->is_process)
		try_opening(files, &files->dump, format_string("/proc/%d/root%s", files->pid, files->dump_path));
	if (files->dump_path && files->own_folder < 0)
		try_opening(files, &files->dump, format_string("%s%s", root, files->dump_path));
	try_opening(files, &files->dump, format_string("%s/jit-%d.dump", folder, files->own_pid));
	free(folder);
}

/*
 * A perf map has no times. Code is dead for a while before other code takes its place, so new lines are taken to
 * count from the time that is asked about.
 */
static void read_on(struct jit_files *files, uint64_t time_ns)
{
	struct jit_file *const both[] = {files->dump, files->map};

	for (size_t i = 0; i < sizeof both / sizeof(struct jit_file *); i++) {
		const int error = both[i] ? fuw_jit_update(both[i], time_ns) : 0;

		if (!error || files->has_warned)
			continue;
		files->has_warned = true;
		catalog_note(files->catalog, "the %s of process %d %s, so generated code may lack names",
			     both[i] == files->map ? "perf map" : "jitdump", files->pid,
			     error == -ENOMEM	 ? "cannot be read for lack of memory"
			     : error == -ENOEXEC ? "is damaged"
						 : "cannot be read");
	}
}

void jit_files_update(struct jit_files *files, uint64_t time_ns)
{
	if (files->is_finished ||
	    (files->read_ns && (!files->is_process || (time_ns && time_ns < (uint64_t)files->read_ns))))
		return;

	const int64_t now = monotonic_ns();

	if (files->read_ns && now - files->read_ns < FRESH_NS && !time_ns)
		return;
	if (now - files->sought_ns >= FRESH_NS || !files->read_ns) {
		files->sought_ns = now;
		if (!files->map || !files->dump)
			open_missing(files);
	}
	files->read_ns = now;
	read_on(files, !files->is_process ? 0 : time_ns ? time_ns : (uint64_t)now);
	if (files->parent)
		jit_files_update(files->parent, time_ns);
}

const struct jit_code *jit_files_find(const struct jit_files *files, uint64_t address, uint64_t time_ns)
{
	for (; files; time_ns = files->fork_time, files = files->parent) {
		const uint64_t time = time_ns ? time_ns : JIT_LATEST;
		const struct jit_code *code = files->dump ? fuw_jit_find(files->dump, address, time) : NULL;

		if (code || (files->map && (code = fuw_jit_find(files->map, address, time))))
			return code;
	}
	return NULL;
}

void jit_files_free(struct jit_files *files)
{
	if (files->own_folder >= 0)
		close(files->own_folder);
	fuw_jit_close(files->dump);
	fuw_jit_close(files->map);
	free(files->dump_path);
	free(files);
}

void jit_files_finish(struct jit_files *files)
{
	if (!files->is_needed) {
		jit_files_free(files);
		return;
	}
	/* Java writes its map as it ends. */
	files->read_ns = 0;
	jit_files_update(files, 0);
	if (files->dump)
		fuw_jit_finish(files->dump, (uint64_t)files->read_ns);
	if (files->map)
		fuw_jit_finish(files->map, (uint64_t)files->read_ns);
	if (files->own_folder >= 0)
		close(files->own_folder);
	files->own_folder = -1;
	files->is_finished = true;
	APPEND(files->catalog->jit_files, files);
}
