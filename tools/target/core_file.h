/* Reads a core file: its notes, and its memory on demand. It prints nothing. */
#ifndef FUW_TARGET_CORE_FILE_H
#define FUW_TARGET_CORE_FILE_H

#include "target/target.h"

#include <signal.h>

enum core_status { CORE_OK, CORE_NOT_ELF, CORE_NOT_A_CORE, CORE_32_BIT, CORE_OTHER_MACHINE, CORE_NO_THREADS };

struct core_thread {
	pid_t tid;
	uint64_t syscall;	      /* see syscall_in_registers() */
	struct fuw_snapshot snapshot; /* the registers alone */
};

struct core_segment {
	uint64_t address, size, offset;
};

struct core_file {
	int fd;
	uint64_t size, whole_size; /* what is there, and what the headers promise */
	struct core_segment *segments;
	struct core_thread *threads; /* the one that took the signal comes first */
	size_t segment_count, segment_capacity, thread_count, thread_capacity;
	pid_t pid;
	uid_t user;
	char name[17]; /* the main thread's */
	uint16_t elf_machine;
	uint64_t entry, vdso;
	struct mapping *mappings; /* of the segments and of the list of files, in any order */
	size_t mapping_count, mapping_capacity;
	char *file_list;
	bool has_files;
	int signo;
	bool has_signal_info;
	siginfo_t signal_info;
};

/* Fills in a zeroed one. Close it whatever the result. */
enum core_status core_file_read(struct core_file *core, int fd, uint64_t size);

/* A fuw_memory_reader, whose argument is the core. */
size_t core_file_memory(void *arg, uint64_t address, void *buffer, size_t size);

/* Leaves the descriptor open. */
void core_file_close(struct core_file *core);

#endif
