/* By pread(2), not libelf: that refuses a note segment that is cut short, and maps or reads all of one. */
#include "target/core_file.h"

#include "common/memory.h"
#include "core/arch/machine.h"
#include "target/registers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_FILE_LIST = 64 << 20, AUXV_ENTRIES = 64 };

/* The kernel's elf_prstatus and elf_prpsinfo, which are the same on both machines. */
struct status_note {
	int32_t signo, code, error;
	int16_t current_signal;
	uint64_t pending, held;
	int32_t tid, parent, group, session;
	uint64_t times[8];
	uint64_t registers[GENERAL_WORDS_MAX];
};

struct process_note {
	uint64_t state, flags;
	uint32_t user, user_group;
	int32_t pid, parent, group, session;
	char name[16];
};

struct file_note_entry {
	uint64_t start, end, page;
};

/* A part of the file. */
struct extent {
	uint64_t offset, size;
};

static size_t read_extent(const struct core_file *core, struct extent extent, void *buffer, size_t room)
{
	const size_t size = extent.size < room ? extent.size : room;
	const ssize_t got = extent.offset < core->size ? pread(core->fd, buffer, size, (off_t)extent.offset) : 0;

	return got > 0 ? (size_t)got : 0;
}

static bool read_whole(const struct core_file *core, uint64_t offset, void *buffer, size_t size)
{
	return read_extent(core, (struct extent){offset, size}, buffer, size) == size;
}

static int compare_with_segment(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct core_segment *segment = item;

	return address < segment->address ? -1 : address - segment->address >= segment->size;
}

static int compare_segments(const void *left, const void *right)
{
	const struct core_segment *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

size_t core_file_memory(void *arg, uint64_t address, void *buffer, size_t size)
{
	const struct core_file *core = arg;
	size_t done = 0;

	for (size_t got = 1; got && done < size && core->segment_count; done += got, address += got) {
		const struct core_segment *segment =
			bsearch(&address, core->segments, core->segment_count, sizeof *segment, compare_with_segment);

		if (!segment)
			break;

		const uint64_t skipped = address - segment->address;

		got = read_extent(core, (struct extent){segment->offset + skipped, segment->size - skipped},
				  (uint8_t *)buffer + done, size - done);
	}
	return done;
}

static void take_status(struct core_file *core, struct extent note)
{
	const size_t before = offsetof(struct status_note, registers);
	struct status_note status;
	struct fuw_snapshot snapshot;
	const size_t size = read_extent(core, note, &status, sizeof status);

	if (size < before ||
	    !take_general_registers(&snapshot, core->elf_machine, status.registers, (size - before) / sizeof(uint64_t)))
		return;
	if (!core->thread_count)
		core->signo = status.current_signal;
	core->threads = reserve(core->threads, &core->thread_capacity, core->thread_count + 1, sizeof *core->threads);
	core->threads[core->thread_count++] =
		(struct core_thread){status.tid, syscall_in_registers(core->elf_machine, status.registers), snapshot};
}

static void take_process(struct core_file *core, struct extent note)
{
	struct process_note process;

	if (read_extent(core, note, &process, sizeof process) != sizeof process)
		return;
	core->pid = process.pid;
	core->user = process.user;
	memcpy(core->name, process.name, sizeof process.name);
}

static void take_auxv(struct core_file *core, struct extent note)
{
	Elf64_auxv_t entries[AUXV_ENTRIES];
	const size_t count = read_extent(core, note, entries, sizeof entries) / sizeof *entries;

	for (size_t i = 0; i < count; i++) {
		if (entries[i].a_type == AT_SYSINFO_EHDR)
			core->vdso = entries[i].a_un.a_val;
		else if (entries[i].a_type == AT_ENTRY)
			core->entry = entries[i].a_un.a_val;
	}
}

static void add_mapping(struct core_file *core, struct mapping mapping)
{
	core->mappings = reserve(core->mappings, &core->mapping_capacity, core->mapping_count + 1, sizeof mapping);
	core->mappings[core->mapping_count++] = mapping;
}

/* A count, the page size, the entries, then their paths. */
static void take_files(struct core_file *core, struct extent note)
{
	struct file_note_entry entry;
	uint64_t head[2];

	if (core->file_list || note.size > LARGEST_FILE_LIST || note.size < sizeof head)
		return;

	char *bytes = core->file_list = allocate(note.size + 1, 1);
	const size_t size = read_extent(core, note, bytes, note.size);

	memcpy(head, bytes, sizeof head);
	if (size >= sizeof head && head[0] <= (size - sizeof head) / sizeof entry) {
		const char *path = bytes + sizeof head + head[0] * sizeof entry;

		for (size_t i = 0; i < head[0] && path + strlen(path) < bytes + size; i++) {
			memcpy(&entry, bytes + sizeof head + i * sizeof entry, sizeof entry);
			add_mapping(core, (struct mapping){.start = entry.start,
							   .end = entry.end,
							   .offset = entry.page * head[1],
							   .path = path,
							   .is_code = true});
			core->has_files = true;
			if ((path += strlen(path) + 1) >= bytes + size)
				break;
		}
	}
}

static void take_note(struct core_file *core, uint32_t type, struct extent note)
{
	uint8_t extra[EXTRA_SET_BYTES];

	if (type == NT_PRSTATUS)
		take_status(core, note);
	else if (type == NT_PRPSINFO)
		take_process(core, note);
	else if (type == NT_AUXV)
		take_auxv(core, note);
	else if (type == NT_FILE)
		take_files(core, note);
	else if (type == NT_SIGINFO && core->thread_count <= 1)
		core->has_signal_info =
			read_extent(core, note, &core->signal_info, sizeof(siginfo_t)) == sizeof(siginfo_t);
	else if ((type == REGISTER_SET_SVE || type == REGISTER_SET_PAC_MASK) && core->thread_count &&
		 read_extent(core, note, extra, sizeof extra) == sizeof extra)
		take_extra_registers(&core->threads[core->thread_count - 1].snapshot, type, extra);
}

static uint64_t padded(uint64_t size)
{
	return (size + 3) & ~UINT64_C(3);
}

static void take_notes(struct core_file *core, struct extent segment)
{
	struct {
		Elf64_Nhdr header;
		char owner[8];
	} note;

	for (uint64_t at = 0; at < segment.size && read_whole(core, segment.offset + at, &note, sizeof note);) {
		const uint64_t contents = at + sizeof note.header + padded(note.header.n_namesz);

		if (!note.header.n_namesz || contents + note.header.n_descsz > segment.size)
			break;
		if (memcmp(note.owner, "CORE", sizeof "CORE") == 0 || memcmp(note.owner, "LINUX", sizeof "LINUX") == 0)
			take_note(core, note.header.n_type,
				  (struct extent){segment.offset + contents, note.header.n_descsz});
		at = contents + padded(note.header.n_descsz);
	}
}

static void promise(struct core_file *core, uint64_t offset, uint64_t size)
{
	if (offset + size > core->whole_size)
		core->whole_size = offset + size;
}

static void take_segments(struct core_file *core, const Elf64_Ehdr *header)
{
	uint64_t count = header->e_phnum, notes_end = 0;
	Elf64_Phdr segment;
	Elf64_Shdr first;

	/* A larger count is in a section header at the very end. If that is lost, the headers end with the loads. */
	if (count == PN_XNUM)
		count = read_whole(core, header->e_shoff, &first, sizeof first) ? first.sh_info : UINT32_MAX;
	for (uint64_t i = 0; i < count; i++) {
		const uint64_t offset = header->e_phoff + i * sizeof segment;

		promise(core, offset, sizeof segment);
		if (!read_whole(core, offset, &segment, sizeof segment) || (i >= PN_XNUM && segment.p_type != PT_LOAD))
			break;
		if (segment.p_type == PT_LOAD)
			add_mapping(core, (struct mapping){.start = segment.p_vaddr,
							   .end = segment.p_vaddr + segment.p_memsz,
							   .is_code = segment.p_flags & PF_X});
		if (!segment.p_filesz || segment.p_offset > INT64_MAX || segment.p_filesz > INT64_MAX)
			continue;
		promise(core, segment.p_offset, segment.p_filesz);
		if (segment.p_type == PT_NOTE && segment.p_offset >= notes_end) {
			take_notes(core, (struct extent){segment.p_offset, segment.p_filesz});
			notes_end = segment.p_offset + segment.p_filesz;
		} else if (segment.p_type == PT_LOAD) {
			core->segments = reserve(core->segments, &core->segment_capacity, core->segment_count + 1,
						 sizeof *core->segments);
			core->segments[core->segment_count++] =
				(struct core_segment){segment.p_vaddr, segment.p_filesz, segment.p_offset};
		}
	}
	if (core->segment_count)
		qsort(core->segments, core->segment_count, sizeof *core->segments, compare_segments);
}

enum core_status core_file_read(struct core_file *core, int fd, uint64_t size)
{
	Elf64_Ehdr header = {0};

	core->fd = fd;
	core->size = size;
	promise(core, 0, sizeof header);

	const bool is_whole = read_whole(core, 0, &header, sizeof header);

	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return CORE_NOT_ELF;
	if (!is_whole)
		return CORE_NO_THREADS;
	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		return CORE_OTHER_MACHINE;
	if (header.e_type != ET_CORE)
		return CORE_NOT_A_CORE;
	if (header.e_ident[EI_CLASS] == ELFCLASS32)
		return CORE_32_BIT;
	if (!machine_for(header.e_machine) || header.e_phentsize != sizeof(Elf64_Phdr))
		return CORE_OTHER_MACHINE;
	core->elf_machine = header.e_machine;
	take_segments(core, &header);
	return core->thread_count ? CORE_OK : CORE_NO_THREADS;
}

void core_file_close(struct core_file *core)
{
	free(core->segments);
	free(core->threads);
	free(core->mappings);
	free(core->file_list);
}
