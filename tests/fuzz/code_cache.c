/* The input damages a small code cache with one method in it. What is too long for that damages the description. */
#include "target/code_cache.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct entry {
	const char *type, *field;
	uint64_t is_static, value;
};

static const struct entry entries[] = {
	{"CodeCache", "_heaps", 1, 8},
	{"GrowableArrayBase", "_len", 0, 0},
	{"GrowableArray<int>", "_data", 0, 8},
	{"CodeHeap", "_memory", 0, 0},
	{"CodeHeap", "_segmap", 0, 16},
	{"CodeHeap", "_log2_segment_size", 0, 24},
	{"VirtualSpace", "_low_boundary", 0, 0},
	{"VirtualSpace", "_high_boundary", 0, 8},
	{"HeapBlock::Header", "_used", 0, 0},
	{"CodeBlob", "_name", 0, 0},
	{"CodeBlob", "_size", 0, 8},
	{"CodeBlob", "_frame_size", 0, 12},
	{"CodeBlob", "_code_offset", 0, 16},
	{"nmethod", "_method", 0, 24},
	{"nmethod", "_compile_id", 0, 20},
	{"Method", "_constMethod", 0, 0},
	{"ConstMethod", "_constants", 0, 8},
	{"ConstMethod", "_name_index", 0, 16},
	{"ConstantPool", "_pool_holder", 0, 24},
	{"Klass", "_name", 0, 32},
	{"Symbol", "_length", 0, 0},
	{"Symbol", "_body", 0, 2},
	{"HeapBlock", "", 0, 8},
	{"ConstantPool", "", 0, 8},
};

enum { ENTRIES = sizeof entries / sizeof *entries, DESCRIPTION = 1 << 20 };

/* Each entry has its names within itself. */
static struct {
	uint64_t layout[CODE_CACHE_EXPORTS];
	struct {
		uint64_t type, field, is_static, value;
		char texts[2][24];
	} entries[ENTRIES + 1];
} description;

/* The input is laid over these words by exclusive or. */
/* clang-format off */
static const uint64_t sound[] = {
	[0] = 160,						/* the address to ask about */
	[1] = 16, 1, 32, 40,					/* the array of heaps */
	[5] = 128, 256, 72, 6,					/* the heap; its map follows */
	[15] = 0x646f6874656d6e,				/* "nmethod" */
	[16] = 1, 120, 120 | UINT64_C(4) << 32, 16, 168,	/* a block, and the blob in it */
	[21] = 168, 168, 3, 168, 208,				/* a method that is also its own pool and class */
	[26] = 0x622f610003,					/* the symbol a/b */
};
/* clang-format on */

static uint8_t memory[4096];

static size_t read_memory(void *arg, uint64_t address, void *buffer, size_t size)
{
	const uint8_t *const part = address < DESCRIPTION ? memory : (const uint8_t *)&description;
	const size_t part_size = address < DESCRIPTION ? sizeof memory : sizeof description;
	const uint64_t skipped = address < DESCRIPTION ? address : address - DESCRIPTION;

	(void)arg;
	if (skipped >= part_size)
		return 0;
	size = size < part_size - skipped ? size : part_size - skipped;
	memcpy(buffer, part + skipped, size);
	return size;
}

static uint64_t address_of(const void *part)
{
	return DESCRIPTION + (uint64_t)((const char *)part - (const char *)&description);
}

static void describe(uint64_t exports[CODE_CACHE_EXPORTS])
{
	const uint64_t first = address_of(description.entries), stride = sizeof *description.entries;
	const uint64_t types = address_of(&description.entries[ENTRIES - 2]);

	memcpy(description.layout, (uint64_t[]){first, stride, 0, 8, 16, 24, 24, types, stride, 0, 24},
	       sizeof description.layout);
	for (size_t i = 0; i < CODE_CACHE_EXPORTS; i++)
		exports[i] = address_of(&description.layout[i]);
	for (size_t i = 0; i < ENTRIES; i++) {
		description.entries[i].type = address_of(strcpy(description.entries[i].texts[0], entries[i].type));
		description.entries[i].field = address_of(strcpy(description.entries[i].texts[1], entries[i].field));
		description.entries[i].is_static = entries[i].is_static;
		description.entries[i].value = entries[i].value;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t exports[CODE_CACHE_EXPORTS], address;
	struct blob blob;

	memset(&description, 0, sizeof description);
	describe(exports);
	memset(memory, 0, sizeof memory);
	memcpy(memory, sound, sizeof sound);
	for (size_t i = 0; i < size; i++)
		*(i < sizeof memory ? &memory[i] : (uint8_t *)&description + i % sizeof description) ^= data[i];
	memcpy(&address, memory, sizeof address);

	struct code_cache *cache = code_cache_open(exports, read_memory, NULL);
	const bool is_found = cache && code_cache_find(cache, address, &blob);
	char *name = is_found ? code_cache_name(cache, &blob) : NULL;

	if (is_found && (address < blob.start || address >= blob.end))
		abort();
	if (!size && (!name || strcmp(name, "a.b.a/b") != 0 || blob.frame_size != 32))
		abort();
	free(name);
	code_cache_close(cache);
	return 0;
}
