#include "compat/function_name.h"

#include "core/arch/syscall.h"
#include "interpose/exports.h"

#include <fcntl.h>
#include <string.h>

/* The file is read, not mapped: a mapping of a file that is cut short raises SIGBUS. */
enum { CHUNK_SYMBOLS = 2048, CHUNK_SIZE = CHUNK_SYMBOLS * sizeof(Elf64_Sym) };

struct file {
	int64_t fd;
	void *chunk;
};

/* The innermost function so far, by link-time addresses. */
struct name_search {
	uint64_t address, start;
	uint64_t fde_start; /* 0 when there is no FDE */
	uint32_t name;
};

/* A symbol of size 0 says nothing of where it ends, so it counts only if the function's FDE starts there too. */
static bool covers(const Elf64_Sym *symbol, const struct name_search *search)
{
	return symbol->st_size ? search->address - symbol->st_value < symbol->st_size
			       : symbol->st_value == search->address || symbol->st_value == search->fde_start;
}

/* Of two names for one address, the first stays. */
static bool find_nearer(struct name_search *search, const Elf64_Sym *symbols, size_t count)
{
	const uint64_t before = search->start;

	for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
		    symbol->st_value > search->start && covers(symbol, search)) {
			search->start = symbol->st_value;
			search->name = symbol->st_name;
		}
	}
	return search->start != before;
}

/* Of the text, at most limit bytes are there. */
static void copy_name(struct function_name *name, const char *text, size_t limit, uint64_t start)
{
	const size_t length = strnlen(text, limit), room = name->size ? name->size - 1 : 0;
	const size_t copied = length < room ? length : room;

	name->start = start;
	name->is_cut = length > room || length == limit || !name->size;
	if (name->size) {
		memcpy(name->text, text, copied);
		name->text[copied] = '\0';
	}
}

static size_t read_at(const struct file *file, void *bytes, size_t size, uint64_t offset)
{
	const int64_t length = RAW_SYSCALL(SYS_pread64, file->fd, bytes, size, offset);

	return length < 0 ? 0 : (size_t)length;
}

static bool file_holds(const struct file *file, uint64_t offset, const void *bytes, size_t size)
{
	size = size < CHUNK_SIZE ? size : CHUNK_SIZE;
	return read_at(file, file->chunk, size, offset) == size && memcmp(file->chunk, bytes, size) == 0;
}

/* The file may have been replaced since it was loaded. The notes hold the build id. */
static bool is_file_of(const struct file *file, const Elf64_Ehdr *header, const struct image *image)
{
	if (!file_holds(file, header->e_phoff, image->segments, image->segment_count * sizeof *image->segments))
		return false;
	for (const Elf64_Phdr *segment = image->segments; segment < image->segments + image->segment_count; segment++) {
		const void *const notes = (const void *)(image->bias + segment->p_vaddr);

		if (segment->p_type == PT_NOTE && fuw_readable(notes, segment->p_filesz) &&
		    !file_holds(file, segment->p_offset, notes, segment->p_filesz))
			return false;
	}
	return true;
}

static bool find_symbol_table(const struct file *file, const Elf64_Ehdr *header, Elf64_Shdr *symbols, Elf64_Shdr *names)
{
	const Elf64_Shdr *const sections = file->chunk;
	const size_t size = header->e_shnum * sizeof *sections;
	const size_t count =
		read_at(file, file->chunk, size < CHUNK_SIZE ? size : CHUNK_SIZE, header->e_shoff) / sizeof *sections;

	for (size_t i = 0; i < count; i++) {
		if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < count) {
			*symbols = sections[i];
			*names = sections[sections[i].sh_link];
			return true;
		}
	}
	return false;
}

static void search_file(const struct file *file, const struct image *image, struct name_search *search,
			struct function_name *name)
{
	Elf64_Ehdr header = {0};
	Elf64_Shdr symbols, names;
	bool is_nearer = false;

	if (read_at(file, &header, sizeof header, 0) != sizeof header || !is_file_of(file, &header, image) ||
	    !find_symbol_table(file, &header, &symbols, &names))
		return;
	for (uint64_t done = 0; done < symbols.sh_size; done += CHUNK_SIZE) {
		const size_t size = symbols.sh_size - done < CHUNK_SIZE ? symbols.sh_size - done : CHUNK_SIZE;

		if (read_at(file, file->chunk, size, symbols.sh_offset + done) != size)
			return;
		is_nearer |= find_nearer(search, file->chunk, size / sizeof(Elf64_Sym));
	}
	if (!is_nearer || search->name >= names.sh_size)
		return;

	const size_t wanted = name->size < CHUNK_SIZE ? name->size + 1 : CHUNK_SIZE;
	const size_t length = read_at(file, file->chunk, wanted, names.sh_offset + search->name);

	if (length)
		copy_name(name, file->chunk, length, image->bias + search->start);
}

bool fuw_compat_function_name(const struct loaded_image *module, uint64_t address, struct function_name *name)
{
	const struct image *const image = &module->image;
	struct name_search search = {.address = address - image->bias};
	struct cfi_function function;
	struct exports exports;

	if (fuw_private_function_at(address, &function))
		search.fde_start = function.start - image->bias;
	if (fuw_exports_of(image, &exports) && find_nearer(&search, exports.symbols, fuw_exports_count(&exports)))
		copy_name(name, exports.names + search.name, SIZE_MAX, image->bias + search.start);

	/* The executable has no path before our constructor has run. */
	const char *const path = module->path && *module->path ? module->path : "/proc/self/exe";
	struct file file = {RAW_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), NULL};

	if (file.fd < 0)
		return name->start != 0;
	file.chunk = raw_map(CHUNK_SIZE);
	if (file.chunk) {
		search_file(&file, image, &search, name);
		raw_unmap(file.chunk, CHUNK_SIZE);
	}
	RAW_SYSCALL(SYS_close, file.fd);
	return name->start != 0;
}
