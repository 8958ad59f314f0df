#include "stack/core.h"

#include "common/memory.h"
#include "common/message.h"
#include "self/crash/cause.h"
#include "stack/mutex.h"
#include "target/core_target.h"
#include "target/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL for a signal that dumps no core, such as the one that gcore stops a process with. */
static const char *dumping_signal_name(int signo)
{
	static const struct fatal_signal others[] = {
		{SIGQUIT, "sigquit"}, {SIGSYS, "sigsys"}, {SIGXCPU, "sigxcpu"}, {SIGXFSZ, "sigxfsz"}};

	for (size_t i = 0; i < sizeof others / sizeof *others; i++)
		if (others[i].number == signo)
			return others[i].name;
	return fatal_signal_index(signo) < 0 ? NULL : fatal_signals[fatal_signal_index(signo)].name;
}

static void describe_crash(struct survey *survey, const struct core_file *core, const struct fuw_snapshot *snapshot)
{
	const siginfo_t *info = &core->signal_info;
	struct stack_heading *crash = &survey->crash;
	void *pcs[2] = {0};
	uintptr_t sps[2] = {0};
	struct fuw_trace top = {.size = sizeof top, .pcs = pcs, .sps = sps, .max = 2};

	crash->signal = dumping_signal_name(core->signo);
	if (!crash->signal || !core->has_signal_info || info->si_signo != core->signo)
		return;
	target_walk(survey->target, snapshot, &top);

	const bool is_self_sent = has_sender(info) && info->si_pid == core->pid;

	crash->code = info->si_code;
	crash->cause = is_self_sent ? "raised-by-the-program" : fuw_outside_cause(info, &top, ACCESS_UNKNOWN);
	crash->has_address = has_fault_address(info);
	crash->address = (uintptr_t)info->si_addr;
	crash->sender = has_sender(info) && !is_self_sent && info->si_pid > 0 ? (uint64_t)info->si_pid : 0;
}

static void take_threads(struct survey *survey, const struct core_file *core)
{
	for (size_t i = 0; i < core->thread_count; i++) {
		struct surveyed_thread thread = {.is.tid = core->threads[i].tid};
		struct fuw_snapshot snapshot = core->threads[i].snapshot;

		snapshot.read = target_read;
		snapshot.read_arg = survey->target;
		survey_walk(survey, &snapshot);
		if (!i)
			describe_crash(survey, core, &snapshot);
		if (thread.is.tid == core->pid)
			memcpy(thread.is.name, core->name, sizeof core->name);
		thread.wait = mutex_wait_of(survey, core->elf_machine, &snapshot, core->threads[i].syscall);
		survey_add(survey, &thread, true);
	}
}

static const char *refusal(const struct core_file *core, enum core_status status)
{
	switch (status) {
	case CORE_NOT_ELF:
		return core->size ? "is not a core file, plain or compressed; if it is in an archive, unpack that first"
				  : "is empty; raise `ulimit -c`, and dump again";
	case CORE_NOT_A_CORE:
		return "is an ELF file, but not a core; give the core with --core, and at need its program with --exe";
	case CORE_32_BIT:
		return "is the core of a 32-bit program, and only 64-bit ones can be walked; use gdb or eu-stack";
	case CORE_OTHER_MACHINE:
		return "is from a machine other than x86-64 and AArch64; use gdb";
	default:
		return core->whole_size > core->size
			       ? "is cut short before its threads' registers; copy or dump it again"
			       : "is damaged: it has no thread's registers; copy or dump it again";
	}
}

static bool take_program(struct survey *survey, const struct core_file *core, const char *path)
{
	const int error = core_target_give_program(survey->target, core, path);

	if (error == -ESTALE)
		message("%s is not the program that %s came from; give that very build", path, survey->core);
	else if (error == -ENOEXEC)
		message("%s is not a program of the core's machine; give the one that was run", path);
	else if (error)
		message("cannot use %s: %s; check its name and permissions", path, strerror(-error));
	return !error;
}

static bool survey_read_core(struct survey *survey, struct core_file *core, const struct core_request *request)
{
	struct catalog_config config = *request->config;

	config.elf_machine = core->elf_machine;
	*request->catalog = catalog_open(&config);
	survey_start(survey, core_target_open(core, *request->catalog));
	survey->pid = core->pid;
	survey->is_cut_short = core->whole_size > core->size;
	if (survey->is_cut_short)
		message("warning: %s is cut short (%" PRIu64 " of %" PRIu64 " bytes), so threads and frames may be "
			"missing; check `ulimit -c` and the free space where it was written",
			survey->core, core->size, core->whole_size);
	if (!core->has_files && !request->program)
		message("warning: %s has no list of files, so its modules cannot be found; give the program with --exe",
			survey->core);
	if (request->program && !take_program(survey, core, request->program))
		return false;

	const struct mapping *program = target_mapping_at(survey->target, core->entry);

	survey->program = program && program->path ? format_string("%s", program->path) : NULL;
	take_threads(survey, core);
	find_mutex_owners(survey, 1);
	return true;
}

static int open_core(const char *path, const char *name)
{
	const int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;
	char magic[SELFMAG];
	int readable = -1;

	if (fd < 0 || fstat(fd, &status) != 0)
		message("cannot open %s: %s; check its name and permissions", name, strerror(errno));
	else if (S_ISDIR(status.st_mode) || isatty(fd))
		message("%s is not a file or a pipe; name the core, or pipe it to `--core -`", name);
	else if (pread(fd, magic, sizeof magic, 0) == sizeof magic && memcmp(magic, ELFMAG, SELFMAG) == 0)
		return fd;
	else
		readable = unpack_core(fd, name);
	if (fd >= 0)
		close(fd);
	return readable;
}

bool survey_core(struct survey *survey, const struct core_request *request)
{
	const char *name = strcmp(request->path, "-") == 0 ? "standard input" : request->path;
	const int fd = open_core(request->path, name);
	struct core_file core = {0};

	if (fd < 0)
		return false;

	const enum core_status status = core_file_read(&core, fd, (uint64_t)lseek(fd, 0, SEEK_END));

	survey->core = name;

	const bool ok = status == CORE_OK && survey_read_core(survey, &core, request);

	if (status != CORE_OK)
		message("%s %s", name, refusal(&core, status));
	survey->core = request->path;
	target_close(survey->target);
	survey->target = NULL;
	core_file_close(&core);
	close(fd);
	return ok;
}
