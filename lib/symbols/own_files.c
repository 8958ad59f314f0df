#include "symbols/own_files.h"

#include "core/arch/host.h"
#include "symbols/shortage.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct own_mapping {
	uint64_t start, end, inode;
	const char *path;
};

struct path_search {
	const struct fuw_module *loaded;
	path_visitor *visit;
	void *arg;
	uint64_t last_inode;
};

static const char *after_fields(const char *text, unsigned count)
{
	while (count--) {
		text += strcspn(text, " ");
		text += strspn(text, " ");
	}
	return text;
}

/* Visits those that have a file. */
static bool visit_mappings(bool (*visit)(struct path_search *, const struct own_mapping *), struct path_search *search)
{
	FILE *maps = fuw_checked(fopen("/proc/self/maps", "re"));
	char *line = NULL, *rest;
	size_t room = 0;
	bool is_found = false;

	while (maps && !is_found && getline(&line, &room, maps) > 0) {
		struct own_mapping mapping = {.start = strtoull(line, &rest, 16)};
		char *mark = strstr(line, " (deleted)\n"); /* the same build may have been put back */

		*(mark ? mark : strchrnul(line, '\n')) = '\0';
		mapping.end = strtoull(rest + (*rest != '\0'), NULL, 16);
		mapping.inode = strtoull(after_fields(line, 4), NULL, 10);
		mapping.path = after_fields(line, 5);
		is_found = mapping.inode && visit(search, &mapping);
	}
	if (maps && !is_found && !feof(maps))
		fuw_shortage_check();
	free(line);
	if (maps)
		fclose(maps);
	return is_found;
}

/* Whoever loads from a memfd mostly keeps it open. */
static bool offer_descriptors(const struct path_search *search, uint64_t inode)
{
	DIR *folder = fuw_checked(opendir("/proc/self/fd"));
	char path[sizeof "/proc/self/fd/" + NAME_MAX];
	struct stat status;
	bool is_found = false;

	for (const struct dirent *entry; folder && !is_found && (entry = readdir(folder));) {
		snprintf(path, sizeof path, "/proc/self/fd/%s", entry->d_name);
		is_found = stat(path, &status) == 0 && status.st_ino == inode && search->visit(search->arg, path);
	}
	if (folder)
		closedir(folder);
	return is_found;
}

/* Any of the mappings may be the one: code that was copied to huge pages has no file, or another. */
static bool offer_module(struct path_search *search, const struct own_mapping *mapping)
{
	char path[64];

	if (mapping->end <= search->loaded->start || mapping->start >= search->loaded->end ||
	    mapping->inode == search->last_inode)
		return false;
	search->last_inode = mapping->inode;
	/* Only a process with CAP_CHECKPOINT_RESTORE may follow this. */
	snprintf(path, sizeof path, "/proc/self/map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
	return search->visit(search->arg, mapping->path) || search->visit(search->arg, path) ||
	       offer_descriptors(search, mapping->inode);
}

bool fuw_own_paths(const struct fuw_module *loaded, path_visitor *visit, void *arg)
{
	return visit_mappings(offer_module, &(struct path_search){loaded, visit, arg, 0}) ||
	       visit(arg, "/proc/self/exe");
}

/* ---- Generated code ---- */

static bool offer_jitdump(struct path_search *search, const struct own_mapping *mapping)
{
	char name[32];

	snprintf(name, sizeof name, "jit-%d.dump", getpid());
	return strcmp(basename(mapping->path), name) == 0 && search->visit(search->arg, mapping->path);
}

/* In seconds of CLOCK_REALTIME, or 0. */
static time_t start_time(void)
{
	enum { FIELDS_BEFORE_START = 20 };
	const int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
	char text[1024] = "";
	struct timespec uptime;

	if (fd < 0)
		return 0;

	const char *after_name = read(fd, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;

	close(fd);
	if (!after_name || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
		return 0;
	return time(NULL) - uptime.tv_sec +
	       strtoll(after_fields(after_name, FIELDS_BEFORE_START), NULL, 10) / sysconf(_SC_CLK_TCK);
}

bool fuw_own_jit_paths(path_visitor *visit, void *arg)
{
	enum { ROUNDING_SECONDS = 2 };
	struct stat status;
	char path[32];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	return visit_mappings(offer_jitdump, &(struct path_search){.visit = visit, .arg = arg}) ||
	       (stat(path, &status) == 0 && status.st_mtime + ROUNDING_SECONDS >= start_time() && visit(arg, path));
}

/* ---- A copy from memory ---- */

struct copy_request {
	const struct fuw_module *loaded;
	struct elf_file **file;
	int status;
};

/* glibc has added the bias to the addresses in a writable dynamic section. */
static void unbias(uint8_t *entries, uint64_t size, const struct fuw_module *loaded)
{
	Elf64_Dyn entry;

	for (uint64_t at = 0; size - at >= sizeof entry; at += sizeof entry) {
		memcpy(&entry, entries + at, sizeof entry);
		if (entry.d_un.d_ptr - loaded->start < loaded->end - loaded->start &&
		    (entry.d_tag == DT_HASH || entry.d_tag == DT_GNU_HASH || entry.d_tag == DT_STRTAB ||
		     entry.d_tag == DT_SYMTAB || entry.d_tag == DT_RELA))
			entry.d_un.d_ptr -= loaded->bias;
		memcpy(entries + at, &entry, sizeof entry);
	}
}

/* The header is made anew, from the loader's program headers: BOLT and patchelf move those of the file. */
static void write_headers(uint8_t *copy, uint64_t headers_at, const struct dl_phdr_info *module)
{
	const Elf64_Ehdr header = {
		.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
		.e_type = module->dlpi_addr ? ET_DYN : ET_EXEC,
		.e_machine = host_machine()->elf_machine,
		.e_version = EV_CURRENT,
		.e_phoff = headers_at,
		.e_ehsize = sizeof header,
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = module->dlpi_phnum,
	};

	memcpy(copy, &header, sizeof header);
	memcpy(copy + headers_at, module->dlpi_phdr, module->dlpi_phnum * sizeof(Elf64_Phdr));
}

/* A sanitizer would take the gaps that it keeps between variables for an error. */
__attribute__((no_sanitize("address"))) static void copy_memory(uint8_t *to, const volatile uint8_t *from, size_t size)
{
	while (size--)
		*to++ = *from++;
}

static int copy_module(struct dl_phdr_info *module, size_t info_size, void *arg)
{
	struct copy_request *request = arg;
	const struct fuw_module *loaded = request->loaded;
	const Elf64_Phdr *const segments = module->dlpi_phdr, *const end = segments + module->dlpi_phnum;
	uint64_t size = sizeof(Elf64_Ehdr);
	bool is_wanted = false;

	(void)info_size;
	for (const Elf64_Phdr *segment = segments; segment < end; segment++) {
		if (segment->p_type != PT_LOAD)
			continue;
		is_wanted |= module->dlpi_addr + segment->p_vaddr - loaded->start < loaded->end - loaded->start;
		if (segment->p_offset + segment->p_filesz > size)
			size = (segment->p_offset + segment->p_filesz + 7) & ~UINT64_C(7);
	}
	if (!is_wanted || module->dlpi_addr != loaded->bias)
		return 0;

	const size_t whole = size + module->dlpi_phnum * sizeof *segments;
	uint8_t *copy = fuw_checked(calloc(1, whole));

	request->status = -ENOMEM;
	if (!copy)
		return 1;
	for (const Elf64_Phdr *segment = segments; segment < end; segment++) {
		const uint8_t *from = (const uint8_t *)(loaded->bias + segment->p_vaddr);

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && fuw_readable(from, segment->p_filesz))
			copy_memory(copy + segment->p_offset, from, segment->p_filesz);
	}
	for (const Elf64_Phdr *segment = segments; segment < end; segment++)
		if (segment->p_type == PT_DYNAMIC && segment->p_offset < size &&
		    segment->p_filesz <= size - segment->p_offset)
			unbias(copy + segment->p_offset, segment->p_filesz, loaded);
	write_headers(copy, size, module);
	request->status = fuw_elf_copy(loaded->path, (struct bytes){copy, whole}, request->file);
	free(copy);
	return 1;
}

int fuw_own_copy(const struct fuw_module *loaded, struct elf_file **file)
{
	struct copy_request request = {loaded, file, -ENOENT};

	*file = NULL;
	dl_iterate_phdr(copy_module, &request);
	return request.status;
}
