#include "symbols/elf_file.h"

#include "symbols/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>
#ifdef FUW_HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif
#include <zstd.h>

enum { COMPRESS_ZSTD = 2, ZDEBUG_HEADER_SIZE = 12, ZLIB_BEST_RATIO = 1032 };

/* How a section is stored. */
struct packing {
	uint32_t method; /* 0, ELFCOMPRESS_ZLIB or COMPRESS_ZSTD */
	struct bytes stored;
	uint64_t size;
};

static struct bytes build_id_in_notes(Elf_Data *notes)
{
	GElf_Nhdr note;
	size_t name, value;

	if (!fuw_checked(notes) || !notes->d_buf)
		return (struct bytes){0};
	/* Each is looked at before libelf is asked, which refuses the unpadded id that GNU ld may write. */
	for (size_t at = 0; at + sizeof note + sizeof "GNU" <= notes->d_size;) {
		const uint8_t *const owner = (const uint8_t *)notes->d_buf + at + sizeof note;

		memcpy(&note, owner - sizeof note, sizeof note);
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
		    memcmp(owner, "GNU", sizeof "GNU") == 0 &&
		    note.n_descsz <= notes->d_size - at - sizeof note - sizeof "GNU")
			return (struct bytes){owner + sizeof "GNU", note.n_descsz};
		if (!(at = gelf_getnote(notes, at, &note, &name, &value)))
			break;
	}
	return (struct bytes){0};
}

static void find_build_id(struct elf_file *file)
{
	GElf_Phdr segment;

	for (size_t i = 0; i < file->section_count && !file->build_id.size; i++)
		if (file->sections[i].header.sh_type == SHT_NOTE)
			file->build_id = build_id_in_notes(elf_getdata(elf_getscn(file->elf, i), NULL));
	for (int i = 0; !file->build_id.size && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			file->build_id = build_id_in_notes(elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
										segment.p_filesz, ELF_T_NHDR));
}

static bool read_section_headers(struct elf_file *file)
{
	size_t count, names;

	if (elf_getshdrnum(file->elf, &count) != 0 || elf_getshdrstrndx(file->elf, &names) != 0 || !count)
		return true;
	file->sections = calloc(count, sizeof *file->sections);
	if (!file->sections)
		return false;
	file->section_count = count;
	for (size_t i = 0; i < count; i++) {
		struct elf_section *section = &file->sections[i];

		if (gelf_getshdr(elf_getscn(file->elf, i), &section->header))
			section->name = elf_strptr(file->elf, names, section->header.sh_name);
		if (!fuw_checked((void *)section->name))
			section->name = "";
	}
	return true;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* Takes over the mapping. */
static int adopt(const char *path, void *mapping, size_t size, struct elf_file **result)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct elf_file *file = fuw_checked(calloc(1, sizeof *file));
	int status = 0;

	if (!file) {
		munmap(mapping, size);
		return -ENOMEM;
	}
	pthread_once(&once, start_libelf);
	errno = 0;
	file->image = (struct bytes){mapping, size};
	file->path = strdup(path);
	file->elf = elf_memory(mapping, size);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
		status = -ENOEXEC;
	else if (!file->path || !read_section_headers(file))
		status = -ENOMEM;
	if (status && errno == ENOMEM)
		status = -fuw_shortage_check();
	if (status) {
		fuw_elf_close(file);
		return status;
	}
	find_build_id(file);
	*result = file;
	return 0;
}

static int failure(void)
{
	fuw_shortage_check();
	return -errno;
}

static int map_file(const char *name, int fd, struct elf_file **file)
{
	struct stat status;

	*file = NULL;
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < EI_NIDENT)
		return -ENOEXEC;

	/* libelf takes the memory that it is given to be writable. */
	void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);

	return mapping == MAP_FAILED ? failure() : adopt(name, mapping, (size_t)status.st_size, file);
}

static int open_as(const char *name, const char *path, struct elf_file **file)
{
	struct stat status;

	*file = NULL;
	/* Paths come from logs: merely opening a device or a FIFO could act or block. */
	if (stat(path, &status) != 0)
		return failure();
	if (!S_ISREG(status.st_mode))
		return -ENOEXEC;

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return failure();

	const int result = map_file(name, fd, file);

	close(fd);
	return result;
}

int fuw_elf_open(const char *path, struct elf_file **file)
{
	return open_as(path, path, file);
}

int fuw_elf_open_under(const char *root, const char *path, struct elf_file **file)
{
	const struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
	const int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char way[PATH_MAX];

	*file = NULL;
	if (folder < 0)
		return failure();

	const int found = (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
	/* Before Linux 5.6, and under some filters, there is no such call. */
	const bool is_refused = found < 0 && (errno == ENOSYS || errno == EPERM);
	int result = found < 0 ? failure() : 0;

	if (snprintf(way, sizeof way, "/proc/self/fd/%d%s%s", found < 0 ? folder : found, found < 0 ? "/" : "",
		     found < 0 ? path : "") < (int)sizeof way &&
	    (found >= 0 || is_refused))
		result = open_as(path, way, file);
	if (*file)
		(*file)->is_under_root = true;
	if (found >= 0)
		close(found);
	close(folder);
	return result;
}

int fuw_elf_copy(const char *name, struct bytes image, struct elf_file **file)
{
	*file = NULL;
	if (image.size < EI_NIDENT)
		return -ENOEXEC;

	void *mapping = mmap(NULL, image.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapping == MAP_FAILED)
		return failure();
	memcpy(mapping, image.data, image.size);
	return adopt(name, mapping, image.size, file);
}

void fuw_elf_close(struct elf_file *file)
{
	if (!file)
		return;
	for (size_t i = 0; i < file->section_count; i++)
		free(file->sections[i].buffer);
	free(file->sections);
	elf_end(file->elf);
	munmap((void *)file->image.data, file->image.size);
	free(file->path);
	free(file);
}

static bool is_zdebug(const char *name)
{
	return strncmp(name, ".zdebug_", 8) == 0;
}

struct elf_section *fuw_elf_section(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->section_count; i++) {
		struct elf_section *section = &file->sections[i];

		if (section->header.sh_type != SHT_NOBITS && section->header.sh_size &&
		    strcmp(section->name + (is_zdebug(section->name) ? 2 : 1) * !!*section->name, name + 1) == 0)
			return section;
	}
	return NULL;
}

static bool find_packing(const struct elf_file *file, const struct elf_section *section, struct packing *packing)
{
	const GElf_Shdr *header = &section->header;
	size_t skip = 0;

	if (header->sh_type == SHT_NOBITS || header->sh_offset > file->image.size ||
	    header->sh_size > file->image.size - header->sh_offset)
		return false;

	const uint8_t *data = file->image.data + header->sh_offset;

	*packing = (struct packing){.size = header->sh_size};
	if (header->sh_flags & SHF_COMPRESSED) {
		GElf_Chdr compression;

		if (!gelf_getchdr(elf_getscn(file->elf, (size_t)(section - file->sections)), &compression) ||
		    !compression.ch_type)
			return false;
		skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
		packing->method = compression.ch_type;
		packing->size = compression.ch_size;
	} else if (is_zdebug(section->name) && header->sh_size > ZDEBUG_HEADER_SIZE && memcmp(data, "ZLIB", 4) == 0) {
		skip = ZDEBUG_HEADER_SIZE;
		packing->method = ELFCOMPRESS_ZLIB;
		memcpy(&packing->size, data + 4, sizeof packing->size);
		packing->size = be64toh(packing->size);
	}
	packing->stored = (struct bytes){data + skip, header->sh_size - skip};
	return packing->method != ELFCOMPRESS_ZLIB || packing->size / ZLIB_BEST_RATIO <= packing->stored.size;
}

/* Most of the time to a first answer goes here, and libdeflate takes well under half of zlib's. */
static bool inflate_whole(const struct packing *packing, uint8_t *buffer)
{
#ifdef FUW_HAVE_LIBDEFLATE
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	const bool ok = inflater && libdeflate_zlib_decompress(inflater, packing->stored.data, packing->stored.size,
							       buffer, packing->size, NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return ok;
#else
	uLongf size = packing->size;

	return uncompress(buffer, &size, packing->stored.data, packing->stored.size) == Z_OK && size == packing->size;
#endif
}

/* Not elf_compress(): it takes twice as long (perf/symbol_parsers.sh), and before elfutils 0.189 knows no zstd. */
static bool unpack(const struct packing *packing, uint8_t *buffer)
{
	if (packing->method == COMPRESS_ZSTD)
		return ZSTD_decompress(buffer, packing->size, packing->stored.data, packing->stored.size) ==
		       packing->size;
	return packing->method == ELFCOMPRESS_ZLIB && inflate_whole(packing, buffer);
}

/* All of it is written at once, and small pages would cost a fault each. */
static void *allocate_section(size_t size)
{
	enum { HUGE_PAGE = 2 << 20 };
	const size_t rounded = (size + HUGE_PAGE - 1) & ~(size_t)(HUGE_PAGE - 1);
	void *buffer;

	if (size < HUGE_PAGE / 2)
		return malloc(size);
	if (posix_memalign(&buffer, HUGE_PAGE, rounded) != 0)
		return malloc(size);
	madvise(buffer, rounded, MADV_HUGEPAGE);
	return buffer;
}

struct bytes fuw_elf_contents(struct elf_file *file, struct elf_section *section)
{
	static const uint64_t size_limit = UINT64_C(1) << 36;
	struct packing packing;

	if (!section)
		return (struct bytes){0};
	if (section->is_loaded)
		return section->contents;
	section->is_loaded = true;
	if (find_packing(file, section, &packing)) {
		if (!packing.method)
			return section->contents = packing.stored;
		section->buffer = packing.size && packing.size < size_limit ? allocate_section(packing.size) : NULL;
		if (section->buffer && unpack(&packing, section->buffer))
			return section->contents = (struct bytes){section->buffer, packing.size};
	}
	fuw_shortage_check();
	file->unreadable = section->name;
	return section->contents;
}

uint64_t fuw_elf_contents_size(const struct elf_file *file, const struct elf_section *section)
{
	struct packing packing;

	return find_packing(file, section, &packing) ? packing.size : 0;
}

struct bytes fuw_elf_bytes_at(const struct elf_file *file, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		struct bytes stored = fuw_bytes_from(file->image, segment.p_offset);

		if (stored.size > segment.p_filesz)
			stored.size = segment.p_filesz;
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < stored.size)
			return fuw_bytes_from(stored, address - segment.p_vaddr);
	}
	return (struct bytes){0};
}

bool fuw_elf_has_build_id(const struct elf_file *file, struct bytes build_id)
{
	return file->build_id.size == build_id.size &&
	       (!build_id.size || memcmp(file->build_id.data, build_id.data, build_id.size) == 0);
}

char *fuw_elf_folder(const struct elf_file *file)
{
	char *folder = file->is_under_root ? NULL : fuw_checked(realpath(file->path, NULL));

	if (!folder && *file->path == '/')
		folder = fuw_checked(strdup(file->path));
	if (folder)
		*strrchr(folder, '/') = '\0';
	return folder;
}
