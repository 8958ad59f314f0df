#include "stack/core.h"

#include "common/memory.h"
#include "common/message.h"
#include "self/crash/cause.h"
#include "target/core_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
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
	fuw_unwinder_walk(survey->modules.unwinder, snapshot, &top);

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
		struct thread thread = {.tid = core->threads[i].tid};
		struct fuw_snapshot snapshot = core->threads[i].snapshot;

		snapshot.read = survey->target.read;
		snapshot.read_arg = survey->target.read_arg;
		do
			survey_walk(survey, &snapshot);
		while (survey_derive_rules(survey));
		if (!i)
			describe_crash(survey, core, &snapshot);
		if (thread.tid == core->pid)
			memcpy(thread.name, core->name, sizeof core->name);
		survey_add(survey, &thread, true);
	}
}

static const char *refusal(const struct core_file *core, enum core_status status)
{
	switch (status) {
	case CORE_NOT_ELF:
		return core->size ? "is not a core file; if it is compressed or packed, unpack it first"
				  : "is empty; raise `ulimit -c`, and dump again";
	case CORE_NOT_A_CORE:
		return "is an ELF file, but not a core; give the core alone, which names its program";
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

static void survey_read_core(struct survey *survey, const struct core_file *core, const struct search *search)
{
	const struct mapping *program = target_mapping_at(&survey->target, core->entry);

	survey->pid = core->pid;
	survey->program = program ? format_string("%s", program->path) : NULL;
	survey->is_cut_short = core->whole_size > core->size;
	if (survey->is_cut_short)
		message("warning: %s is cut short (%" PRIu64 " of %" PRIu64 " bytes), so threads and frames may be "
			"missing; check `ulimit -c` and the free space where it was written",
			survey->core, core->size, core->whole_size);
	if (!survey->target.mapping_count)
		message("warning: %s has no list of files, so its modules cannot be found; try gdb with the program",
			survey->core);
	survey_start(survey, search);
	take_threads(survey, core);
}

static int open_core(const char *path, struct stat *status)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || fstat(fd, status) != 0)
		message("cannot open %s: %s; check its name and permissions", path, strerror(errno));
	else if (!S_ISREG(status->st_mode))
		message("%s is not a regular file; a core is not read in order, so save it to a file first", path);
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

bool survey_core(struct survey *survey, const char *path, const struct search *search)
{
	struct core_file core = {0};
	struct stat file;
	const int fd = open_core(path, &file);

	if (fd < 0)
		return false;

	const enum core_status status = core_file_read(&core, fd, (uint64_t)file.st_size, &survey->target);

	survey->core = path;
	if (status == CORE_OK)
		survey_read_core(survey, &core, search);
	else
		message("%s %s", path, refusal(&core, status));
	core_file_close(&core);
	close(fd);
	return status == CORE_OK;
}
