#include "interpose/exports.h"

#include <string.h>

/* glibc relocates the entries in place unless the section is read-only, as the vDSO's is; musl never does. */
static const void *pointer_in(const struct image *image, const Elf64_Dyn *entry)
{
	const uint64_t linked = entry->d_un.d_ptr - image->bias;

	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == PT_LOAD &&
		    linked - image->segments[i].p_vaddr < image->segments[i].p_memsz)
			return (const void *)entry->d_un.d_ptr;
	return (const void *)(entry->d_un.d_ptr + image->bias);
}

bool fuw_exports_of(const struct image *image, struct exports *exports)
{
	const Elf64_Dyn *entry = NULL, *soname = NULL;

	for (size_t i = 0; i < image->segment_count; i++)
		if (image->segments[i].p_type == PT_DYNAMIC)
			entry = (const Elf64_Dyn *)(image->bias + image->segments[i].p_vaddr);
	*exports = (struct exports){.dynamic = entry, .bias = image->bias};
	for (; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_SYMTAB)
			exports->symbols = pointer_in(image, entry);
		else if (entry->d_tag == DT_STRTAB)
			exports->names = pointer_in(image, entry);
		else if (entry->d_tag == DT_GNU_HASH)
			exports->gnu_hash = pointer_in(image, entry);
		else if (entry->d_tag == DT_HASH)
			exports->sysv_hash = pointer_in(image, entry);
		else if (entry->d_tag == DT_SONAME)
			soname = entry;
	}
	if (soname && exports->names)
		exports->soname = exports->names + soname->d_un.d_val;
	return exports->symbols && exports->names && (exports->gnu_hash || exports->sysv_hash);
}

bool fuw_exports_need(const struct exports *exports, const char *soname)
{
	for (const Elf64_Dyn *entry = exports->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED && strcmp(exports->names + entry->d_un.d_val, soname) == 0)
			return true;
	return false;
}

struct gnu_table {
	uint32_t bucket_count, first_symbol;
	const uint32_t *buckets;
	const uint32_t *hashes; /* of the symbols from first_symbol on; the low bit ends a bucket */
};

static struct gnu_table gnu_table_at(const uint32_t *header)
{
	const uint32_t *const buckets = header + 4 + 2 * (size_t)header[2];

	return (struct gnu_table){header[0], header[1], buckets, buckets + header[0]};
}

size_t fuw_exports_count(const struct exports *exports)
{
	if (!exports->gnu_hash)
		return exports->sysv_hash[1];

	const struct gnu_table table = gnu_table_at(exports->gnu_hash);
	uint32_t last = 0;

	for (uint32_t i = 0; i < table.bucket_count; i++)
		last = table.buckets[i] > last ? table.buckets[i] : last;
	if (!last)
		return 0;
	while (!(table.hashes[last - table.first_symbol] & 1))
		last++;
	return (size_t)last + 1;
}

static uintptr_t address_if_named(const struct exports *exports, uint32_t index, const char *name)
{
	const Elf64_Sym *const symbol = &exports->symbols[index];

	if (symbol->st_shndx == SHN_UNDEF || strcmp(exports->names + symbol->st_name, name) != 0)
		return 0;
	return exports->bias + symbol->st_value;
}

static uintptr_t find_by_gnu_hash(const struct exports *exports, const char *name)
{
	const struct gnu_table table = gnu_table_at(exports->gnu_hash);
	uint32_t hash = 5381;

	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (uint8_t)*letter;
	for (uint32_t index = table.bucket_count ? table.buckets[hash % table.bucket_count] : 0; index; index++) {
		const uint32_t stored = table.hashes[index - table.first_symbol];
		const uintptr_t address = (stored | 1) == (hash | 1) ? address_if_named(exports, index, name) : 0;

		if (address || stored & 1)
			return address;
	}
	return 0;
}

static uintptr_t find_by_sysv_hash(const struct exports *exports, const char *name)
{
	const uint32_t bucket_count = exports->sysv_hash[0];
	const uint32_t *const buckets = exports->sysv_hash + 2, *const chain = buckets + bucket_count;
	uintptr_t address = 0;
	uint32_t hash = 0;

	for (const char *letter = name; *letter; letter++) {
		hash = (hash << 4) + (uint8_t)*letter;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && !address; index = chain[index])
		address = address_if_named(exports, index, name);
	return address;
}

uintptr_t fuw_exports_find(const struct exports *exports, const char *name)
{
	return exports->gnu_hash ? find_by_gnu_hash(exports, name) : find_by_sysv_hash(exports, name);
}
