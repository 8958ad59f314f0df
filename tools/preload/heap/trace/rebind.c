#include "preload/heap/trace/rebind.h"

#include "core/arch/syscall.h"
#include "preload/common/private.h"

#include <fcntl.h>
#include <string.h>

#ifdef __x86_64__
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT, ADDRESS_IN_DATA = R_X86_64_64 };
#else
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT, ADDRESS_IN_DATA = R_AARCH64_ABS64 };
#endif

struct gnu_hash {
	uint32_t bucket_count, first_symbol, filter_words, filter_shift;
	uint64_t filter[];
};

struct references {
	struct rebinding *rebinding;
	const struct link_map *module;
	replacer *replace;
};

struct rebinding rebinding_begin(void)
{
	static _Atomic uint32_t last_serial;
	/* A filter of the program's may kill for the write. */
	const int64_t memory =
		live_is_confined() ? -1 : RAW_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/mem", O_WRONLY | O_CLOEXEC);

	return (struct rebinding){.memory = (int)memory, .serial = ++last_serial};
}

bool rebinding_end(const struct rebinding *rebinding)
{
	if (rebinding->memory >= 0)
		RAW_SYSCALL(SYS_close, rebinding->memory);
	return !rebinding->has_failed;
}

static void write_word(struct rebinding *rebinding, const void *place, uint64_t word)
{
	rebinding->has_failed |= rebinding->memory < 0 ||
				 RAW_SYSCALL(SYS_pwrite64, rebinding->memory, &word, sizeof word, place) != sizeof word;
}

static uint64_t dynamic_value(const struct link_map *module, int64_t tag)
{
	for (const ElfW(Dyn) *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader relocates these unless the section is read-only. */
static const void *dynamic_address(const struct link_map *module, int64_t tag)
{
	const uint64_t value = dynamic_value(module, tag);

	return (const void *)(value && value < module->l_addr ? value + module->l_addr : value);
}

/* A name may have several versions. An address of 0 takes any. */
static const ElfW(Sym) * find_version(const struct link_map *module, const char *name, uint64_t address)
{
	const struct gnu_hash *const table = dynamic_address(module, DT_GNU_HASH);
	const ElfW(Sym) *const symbols = dynamic_address(module, DT_SYMTAB);
	const char *const names = dynamic_address(module, DT_STRTAB);
	uint32_t hash = 5381;

	if (!table || !table->bucket_count || !symbols || !names)
		return NULL;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (uint8_t)*letter;

	const uint32_t *const buckets = (const uint32_t *)(table->filter + table->filter_words);
	const uint32_t *const chains = buckets + table->bucket_count;

	/* The low bit marks the last symbol of a bucket. */
	for (uint32_t at = buckets[hash % table->bucket_count]; at;
	     at = chains[at - table->first_symbol] & 1 ? 0 : at + 1)
		if (ELF64_ST_TYPE(symbols[at].st_info) == STT_FUNC && symbols[at].st_shndx != SHN_UNDEF &&
		    (!address || module->l_addr + symbols[at].st_value == address) &&
		    strcmp(names + symbols[at].st_name, name) == 0)
			return &symbols[at];
	return NULL;
}

uint64_t find_function(const struct link_map *module, const char *name)
{
	const ElfW(Sym) *const symbol = find_version(module, name, 0);

	return symbol ? module->l_addr + symbol->st_value : 0;
}

void rebind_function(struct rebinding *rebinding, const struct link_map *module, const char *name, uint64_t old,
		     uint64_t new)
{
	for (const ElfW(Sym) * symbol;
	     !rebinding->has_failed && old != new && (symbol = find_version(module, name, old));)
		write_word(rebinding, &symbol->st_value, new - module->l_addr);
}

static void rebind_table(const struct references *references, const struct link_map *module, int64_t table_tag,
			 int64_t size_tag, uint64_t first)
{
	const ElfW(Rela) *const table = dynamic_address(module, table_tag);
	const uint64_t count = table ? dynamic_value(module, size_tag) / sizeof *table : 0;

	for (uint64_t i = first; i < count; i++) {
		const uint64_t type = ELF64_R_TYPE(table[i].r_info);
		const uint64_t *const place = (const uint64_t *)(module->l_addr + table[i].r_offset);

		if ((type != CALL_SLOT && type != ADDRESS_SLOT && type != ADDRESS_IN_DATA) || table[i].r_offset % 8)
			continue;

		const uint64_t replacement = references->replace(references->rebinding, *place);

		if (replacement != *place)
			write_word(references->rebinding, place, replacement);
	}
}

/* Called by dl_iterate_phdr() only so that the loader's lists stand still. */
static int rebind_namespace(struct dl_phdr_info *info, size_t size, void *arg)
{
	const struct references *const references = arg;
	const struct link_map *module = references->module;

	(void)info, (void)size;
	while (module->l_prev)
		module = module->l_prev;
	for (; module; module = module->l_next) {
		/* The relative ones come first. */
		rebind_table(references, module, DT_RELA, DT_RELASZ, dynamic_value(module, DT_RELACOUNT));
		rebind_table(references, module, DT_JMPREL, DT_PLTRELSZ, 0);
	}
	return 1;
}

void rebind_references(struct rebinding *rebinding, const struct link_map *module, replacer *replace)
{
	struct references references = {rebinding, module, replace};

	/* A fork by another thread would leave the lock of dl_iterate_phdr() taken in the child. */
	if (rebinding->holds_loader_lock)
		rebind_namespace(NULL, 0, &references);
	else
		dl_iterate_phdr(rebind_namespace, &references);
}
