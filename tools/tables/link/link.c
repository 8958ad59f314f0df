/* Links as asked, compiles the table, links again with room for it, and fills that room. */
#include "tables/link/link.h"

#include "common/memory.h"
#include "common/message.h"
#include "common/output.h"
#include "launch/launch.h"
#include "tables/link/arguments.h"
#include "tables/link/leftovers.h"
#include "tables/link/linked.h"
#include "tables/link/move.h"
#include "tables/link/replay.h"
#include "tables/link/room.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* More than one is needed only when the linker orders the code anew each time. */
enum { RELINKS_MAX = 3 };

struct link_job {
	struct link_arguments arguments;
	struct launch launch; /* the latest run */
	char *output;	      /* with links resolved, once the command has written it */
	struct linked linked; /* what the table describes */
	struct compiled_table table;
};

static void capture_messages(void *fd)
{
	dup2(*(const int *)fd, STDOUT_FILENO);
	dup2(*(const int *)fd, STDERR_FILENO);
}

static void show_messages(int fd)
{
	char buffer[4096];
	ssize_t size;

	lseek(fd, 0, SEEK_SET);
	while ((size = read(fd, buffer, sizeof buffer)) > 0)
		fwrite(buffer, 1, (size_t)size, stderr);
}

static bool run(struct link_job *job, struct launch launch)
{
	job->launch = launch;
	if ((job->arguments.reads_standard_input && !replay_standard_input()) || !launch_start(&job->launch))
		return false;
	while (launch_wait(&job->launch, NULL, 0, -1))
		continue;
	return job->launch.wait_status == 0;
}

/* The first run has already shown the linker's messages, and has listed the dependencies without our object. */
static bool run_again(struct link_job *job, const char *object)
{
	char *path = format_string("%s", object);
	char *words[] = {path, "--eh-frame-hdr", NULL, NULL};
	char *list = job->arguments.lists_dependencies ? format_string("--dependency-file=%s.d", object) : NULL;

	words[2] = list;

	char **argv = link_arguments_with(&job->arguments, words);
	int messages = memfd_create("messages", MFD_CLOEXEC);
	const bool succeeded = run(job, (struct launch){.argv = argv, .in_child = capture_messages, .arg = &messages});

	if (!succeeded && job->launch.ended && WIFEXITED(job->launch.wait_status)) {
		show_messages(messages);
		message("%s linked, but not with room for its table; mend that, or use `fastunwind compile` instead",
			job->arguments.output);
	}
	if (list)
		unlink(strchr(list, '=') + 1);
	close(messages);
	free(argv);
	free(list);
	free(path);
	return succeeded;
}

static bool link_with_room(struct link_job *job, size_t size)
{
	/* Beside the output, where a linker in a sandbox finds it too. It is never committed to this name. */
	struct output object;

	if (!output_open(&object, job->output))
		return false;
	leftover_set(LEFTOVER_ROOM, object.temporary);
	room_write_object(object.stream, job->linked.image.elf_machine, (uint32_t)size);

	const bool written = fflush(object.stream) == 0 && !ferror(object.stream);

	if (!written)
		message("cannot write %s: %s; make room, or link elsewhere", object.temporary, strerror(errno));

	const bool succeeded = written && run_again(job, object.temporary);

	leftover_set(LEFTOVER_ROOM, NULL);
	output_abandon(&object);
	return succeeded;
}

static enum compile_result compile_output(struct link_job *job)
{
	free(job->table.data);
	job->table = (struct compiled_table){0};
	return compile_file(job->output, &(struct compile_options){.quiet_skips = true}, &job->table);
}

/* Tables are never required, so an output that cannot have one is no failure. */
static bool leave_without_table(const struct link_job *job, const char *reason)
{
	message("warning: %s gets no table: %s", job->arguments.output, reason);
	return true;
}

static bool relink_and_fill(struct link_job *job)
{
	for (size_t attempt = 0; attempt < RELINKS_MAX; attempt++) {
		/* A linker may overwrite its old output in place, and we still have that mapped. */
		unlink(job->output);
		if (!link_with_room(job, room_for(job->table.size) + attempt * job->table.size / 8))
			return false;

		struct linked before = job->linked;
		const bool has_room = linked_open(&job->linked, job->output) == LINKED_MODULE && job->linked.room.size;
		const bool moved = has_room && move_table(&job->table, &before, &job->linked);

		linked_close(&before);
		if (!job->linked.file)
			break;
		if (!has_room)
			return leave_without_table(
				job, "its linker script drops the note; keep .note.fastunwind in a PT_NOTE segment");
		if (!moved && compile_output(job) != COMPILE_DONE)
			break;
		if (job->table.size <= job->linked.room.size)
			return linked_fill(&job->linked, &job->table);
	}
	message("%s comes out differently from each link; make the command repeatable, or use `fastunwind compile`",
		job->arguments.output);
	return false;
}

static bool give_table(struct link_job *job)
{
	const enum linked_kind kind = linked_open(&job->linked, job->output);

	if (kind == LINKED_FOREIGN)
		return leave_without_table(job, "it is not for x86-64 or AArch64");
	/* There is room already when the command is itself `fastunwind link`. */
	if (kind == LINKED_OTHER || job->linked.room.size)
		return true;
	if (has_named_pipe(job->arguments.argv))
		return leave_without_table(job, "a named pipe cannot be read for a second link; use a file");

	const enum compile_result result = compile_output(job);

	if (result == COMPILE_SKIPPED)
		return leave_without_table(job, "it has no unwind data; compile with -fasynchronous-unwind-tables");
	return result == COMPILE_DONE && relink_and_fill(job);
}

static bool was_written(const char *path, const struct stat *before)
{
	struct stat now;

	return stat(path, &now) == 0 && S_ISREG(now.st_mode) &&
	       (now.st_ino != before->st_ino || now.st_ctim.tv_sec != before->st_ctim.tv_sec ||
		now.st_ctim.tv_nsec != before->st_ctim.tv_nsec);
}

static bool link_twice(struct link_job *job)
{
	struct stat before;

	if (stat(job->arguments.output, &before) != 0)
		before = (struct stat){0};

	const bool succeeded = run(job, (struct launch){.argv = job->arguments.argv});

	if (!was_written(job->arguments.output, &before))
		return succeeded;
	job->output = realpath(job->arguments.output, NULL);
	if (!job->output)
		job->output = format_string("%s", job->arguments.output);
	leftover_set(LEFTOVER_OUTPUT, job->output);
	return succeeded && give_table(job);
}

int link_with_table(char **argv)
{
	struct link_job job = {0};

	if (!replay_arguments(argv))
		return EXIT_FAILURE;
	link_arguments_read(&job.arguments, argv);
	/* If this fails, so will the launch, and that says why. */
	if (!job.arguments.may_link)
		execvp(argv[0], argv);

	const bool succeeded = link_twice(&job);

	if (succeeded)
		leftover_set(LEFTOVER_OUTPUT, NULL);
	leftovers_remove();
	linked_close(&job.linked);
	link_arguments_free(&job.arguments);
	free(job.table.data);
	free(job.output);

	const int status = launch_finish(&job.launch);

	return status || succeeded ? status : EXIT_FAILURE;
}
