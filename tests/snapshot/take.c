/* Writes two records to standard output: from a leaf that faults inside qsort(), and from its signal handler. */
#include "tests/snapshot/record.h"

#include <alloca.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

static struct record record;
static uintptr_t stack_top;
static int *volatile nowhere;

static void find_build_id(const struct dl_phdr_info *info, const Elf64_Phdr *segment)
{
	const char *at = (const char *)(info->dlpi_addr + segment->p_vaddr), *end = at + segment->p_filesz;

	while (at < end) {
		const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;

		at += sizeof *note + ((note->n_namesz + 3) & ~3u);
		if (note->n_type == NT_GNU_BUILD_ID) {
			record.modules[record.module_count].build_id_size = note->n_descsz;
			memcpy(record.modules[record.module_count].build_id, at, note->n_descsz);
		}
		at += (note->n_descsz + 3) & ~3u;
	}
}

static int note_module(struct dl_phdr_info *info, size_t size, void *program)
{
	const char *path = *info->dlpi_name ? info->dlpi_name : program;

	(void)size;
	if (!strchr(path, '/'))
		return 0;
	snprintf(record.modules[record.module_count].path, sizeof record.modules->path, "%s", path);
	record.modules[record.module_count].bias = info->dlpi_addr;
	for (size_t i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_NOTE)
			find_build_id(info, &info->dlpi_phdr[i]);
	return ++record.module_count == sizeof record.modules / sizeof *record.modules;
}

static void write_record(const void *context, void *const *truth, int count)
{
	memcpy(record.context, context, sizeof record.context);
	memcpy(record.truth, truth, (size_t)count * sizeof *truth);
	record.truth_count = (uint64_t)count;
	fwrite(&record, sizeof record, 1, stdout);
}

static void on_fault(int signo, siginfo_t *info, void *interrupted)
{
	static ucontext_t here;
	void *truth[64];
	const int count = backtrace(truth, 64);

	(void)signo, (void)info;
	getcontext(&here);
	/* A walk reads code in aligned words, and the trampoline in qemu's vDSO starts in the middle of one. */
	record.trampoline_address = (uintptr_t)truth[1] & ~(uintptr_t)7;
	memcpy(record.trampoline, (const void *)record.trampoline_address, sizeof record.trampoline);
	record.stack_address = (uintptr_t)truth - 256;
	record.stack_size = stack_top - record.stack_address;
	memcpy(record.stack, (const void *)record.stack_address, record.stack_size);
	write_record(interrupted, truth + 2, count - 2);
	truth[0] = NULL; /* backtrace() and getcontext() return to different places */
	write_record(&here, truth, count);
	fflush(stdout);
	_exit(0);
}

static int compare(const void *left, const void *right)
{
	return *nowhere + (left == right);
}

__attribute__((noinline)) static int descend(int depth)
{
	volatile char *room = alloca(16 * (size_t)depth + 1);
	int numbers[] = {2, 1};

	*room = 1;
	if (!depth)
		qsort(numbers, 2, sizeof *numbers, compare);
	return (depth ? descend(depth - 1) : *numbers) + *room;
}

int main(int argc, char **argv)
{
#ifdef __aarch64__
	record.machine = EM_AARCH64;
#else
	record.machine = EM_X86_64;
#endif
	stack_top = (uintptr_t)argv;
	dl_iterate_phdr(note_module, *argv);
	sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
	return descend(4 + argc) != 0;
}
