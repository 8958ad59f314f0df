/* Parsed by hand because only the JDK's own Java code reads this. HotSpot's runtime/vmStructs.cpp defines it. */
#include "target/code_cache.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 8192, MOST_HEAPS = 8, MOST_HOPS = 1 << 14, LARGEST_BLOB = 1 << 28, FREE_SEGMENT = 0xff };
enum { LONGEST_WORD = 48, LONGEST_SYMBOL = 1024, HEAD_SIZE = 512 };

enum export {
	FIELDS,
	FIELD_STRIDE,
	FIELD_TYPE,
	FIELD_NAME,
	FIELD_IS_STATIC,
	FIELD_OFFSET,
	FIELD_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_SIZE
};

const char *const code_cache_exports[CODE_CACHE_EXPORTS] = {
	[FIELDS] = "gHotSpotVMStructs",
	[FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[TYPES] = "gHotSpotVMTypes",
	[TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

/* The offset of a field, the address of a static one, or the size of a type. */
enum fact {
	HEAPS,
	ARRAY_LENGTH,
	ARRAY_DATA,
	HEAP_MEMORY,
	HEAP_MAP,
	HEAP_SHIFT,
	SPACE_START,
	SPACE_END,
	BLOCK_IS_USED,
	BLOCK_SIZE,
	BLOB_TITLE,
	BLOB_SIZE,
	BLOB_FRAME_WORDS,
	BLOB_METHOD,
	BLOB_COMPILATION,
	METHOD_CONSTANT_PART,
	METHOD_POOL,
	METHOD_NAME_INDEX,
	POOL_CLASS,
	POOL_SIZE,
	CLASS_NAME,
	SYMBOL_LENGTH,
	SYMBOL_TEXT,
	NEEDED_FACTS,
	BLOB_CODE = NEEDED_FACTS, /* up to JDK 22 */
	BLOB_CODE_OFFSET,	  /* from then on */
	FACT_COUNT
};

/* Without a field, it is the type's size. Some fields have moved between releases. */
static const struct {
	const char *type, *field;
	enum fact fact;
} wanted[] = {
	{"CodeCache", "_heaps", HEAPS},
	{"GrowableArrayBase", "_len", ARRAY_LENGTH},
	{"GenericGrowableArray", "_len", ARRAY_LENGTH},
	{"GrowableArray<int>", "_data", ARRAY_DATA},
	{"CodeHeap", "_memory", HEAP_MEMORY},
	{"CodeHeap", "_segmap", HEAP_MAP},
	{"CodeHeap", "_log2_segment_size", HEAP_SHIFT},
	{"VirtualSpace", "_low_boundary", SPACE_START},
	{"VirtualSpace", "_high_boundary", SPACE_END},
	{"HeapBlock::Header", "_used", BLOCK_IS_USED},
	{"HeapBlock", "", BLOCK_SIZE},
	{"CodeBlob", "_name", BLOB_TITLE},
	{"CodeBlob", "_size", BLOB_SIZE},
	{"CodeBlob", "_frame_size", BLOB_FRAME_WORDS},
	{"CodeBlob", "_code_begin", BLOB_CODE},
	{"CodeBlob", "_code_offset", BLOB_CODE_OFFSET},
	{"CompiledMethod", "_method", BLOB_METHOD},
	{"nmethod", "_method", BLOB_METHOD},
	{"nmethod", "_compile_id", BLOB_COMPILATION},
	{"Method", "_constMethod", METHOD_CONSTANT_PART},
	{"ConstMethod", "_constants", METHOD_POOL},
	{"ConstMethod", "_name_index", METHOD_NAME_INDEX},
	{"ConstantPool", "_pool_holder", POOL_CLASS},
	{"ConstantPool", "", POOL_SIZE},
	{"Klass", "_name", CLASS_NAME},
	{"Symbol", "_length", SYMBOL_LENGTH},
	{"Symbol", "_body", SYMBOL_TEXT},
};

/* The map has a byte for each segment: 0 for the first of a block, and otherwise how far to go back. */
struct code_heap {
	uint64_t start, end, map;
	uint32_t segment_shift;
};

struct code_cache {
	fuw_memory_reader *read;
	void *read_arg;
	uint64_t facts[FACT_COUNT];
	uint32_t known; /* a bit for each fact */
	struct code_heap heaps[MOST_HEAPS];
	size_t heap_count;
};

/* 0 if it cannot be read. */
static uint64_t number_at(const struct code_cache *cache, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return cache->read(cache->read_arg, address, &number, size) == size ? number : 0;
}

static uint64_t field_of(const struct code_cache *cache, uint64_t object, enum fact field, size_t size)
{
	return object ? number_at(cache, object + cache->facts[field], size) : 0;
}

/* Cut to the room, and empty if it cannot be read. */
static void read_text(const struct code_cache *cache, uint64_t address, char *text, size_t room)
{
	text[address ? cache->read(cache->read_arg, address, text, room - 1) : 0] = '\0';
}

static void learn(struct code_cache *cache, const char *type, const char *field, uint64_t value)
{
	for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
		if (strcmp(type, wanted[i].type) != 0 || strcmp(field, wanted[i].field) != 0)
			continue;
		cache->facts[wanted[i].fact] = value;
		cache->known |= 1U << wanted[i].fact;
	}
}

/* An entry without a type ends each list. */
static void read_description(struct code_cache *cache, const uint64_t layout[CODE_CACHE_EXPORTS])
{
	char type[LONGEST_WORD], field[LONGEST_WORD];

	for (uint64_t i = 0, at = layout[FIELDS]; i < MOST_ENTRIES; i++, at += layout[FIELD_STRIDE]) {
		read_text(cache, number_at(cache, at + layout[FIELD_TYPE], 8), type, sizeof type);
		if (!*type)
			break;
		read_text(cache, number_at(cache, at + layout[FIELD_NAME], 8), field, sizeof field);

		const bool is_static = number_at(cache, at + layout[FIELD_IS_STATIC], 4);

		learn(cache, type, field, number_at(cache, at + layout[is_static ? FIELD_ADDRESS : FIELD_OFFSET], 8));
	}
	for (uint64_t i = 0, at = layout[TYPES]; i < MOST_ENTRIES; i++, at += layout[TYPE_STRIDE]) {
		read_text(cache, number_at(cache, at + layout[TYPE_NAME], 8), type, sizeof type);
		if (!*type)
			break;
		learn(cache, type, "", number_at(cache, at + layout[TYPE_SIZE], 8));
	}
}

/* HotSpot reserves all heaps before it generates any code, and they never move. */
static bool read_heaps(struct code_cache *cache)
{
	const uint64_t array = number_at(cache, cache->facts[HEAPS], 8), items = field_of(cache, array, ARRAY_DATA, 8);
	const uint64_t count = field_of(cache, array, ARRAY_LENGTH, 4);

	for (; cache->heap_count < count && cache->heap_count < MOST_HEAPS; cache->heap_count++) {
		const uint64_t heap = number_at(cache, items + 8 * cache->heap_count, 8);
		const struct code_heap found = {field_of(cache, heap + cache->facts[HEAP_MEMORY], SPACE_START, 8),
						field_of(cache, heap + cache->facts[HEAP_MEMORY], SPACE_END, 8),
						field_of(cache, heap + cache->facts[HEAP_MAP], SPACE_START, 8),
						(uint32_t)field_of(cache, heap, HEAP_SHIFT, 4)};

		if (found.start >= found.end || found.segment_shift > 16)
			return false;
		cache->heaps[cache->heap_count] = found;
	}
	return count != 0;
}

struct code_cache *code_cache_open(const uint64_t exports[CODE_CACHE_EXPORTS], fuw_memory_reader *read, void *read_arg)
{
	const uint32_t needed = (1U << NEEDED_FACTS) - 1;
	struct code_cache *cache = allocate(1, sizeof *cache);
	uint64_t layout[CODE_CACHE_EXPORTS];

	cache->read = read;
	cache->read_arg = read_arg;
	for (size_t i = 0; i < CODE_CACHE_EXPORTS; i++)
		layout[i] = number_at(cache, exports[i], 8);
	read_description(cache, layout);
	if ((cache->known & needed) == needed && cache->known & ~needed && read_heaps(cache))
		return cache;
	free(cache);
	return NULL;
}

void code_cache_close(struct code_cache *cache)
{
	free(cache);
}

/* 0 if the address is in none. */
static uint64_t block_around(const struct code_cache *cache, uint64_t address)
{
	for (const struct code_heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++) {
		uint64_t segment = (address - heap->start) >> heap->segment_shift;
		uint8_t back;

		for (size_t hops = 0; address >= heap->start && address < heap->end && hops < MOST_HOPS; hops++) {
			if (!cache->read(cache->read_arg, heap->map + segment, &back, 1) || back == FREE_SEGMENT ||
			    back > segment)
				return 0;
			if (!back)
				return heap->start + (segment << heap->segment_shift);
			segment -= back;
		}
	}
	return 0;
}

/* The start of a block, read at one time. */
struct block_head {
	uint8_t bytes[HEAD_SIZE];
	size_t size;
};

static uint64_t head_number(const struct block_head *head, uint64_t offset, size_t size)
{
	uint64_t number = 0;

	if (offset < head->size && size <= head->size - offset)
		memcpy(&number, head->bytes + offset, size);
	return number;
}

bool code_cache_find(const struct code_cache *cache, uint64_t address, struct blob *blob)
{
	const uint64_t *const facts = cache->facts;
	const uint64_t block = block_around(cache, address), base = facts[BLOCK_SIZE];
	struct block_head head;

	head.size = block ? cache->read(cache->read_arg, block, head.bytes, sizeof head.bytes) : 0;

	const uint64_t size = head_number(&head, base + facts[BLOB_SIZE], 4);
	const uint64_t title = head_number(&head, base + facts[BLOB_TITLE], 8);
	/* Its width differs between releases. Stubs without a frame have 0 or -1. */
	const int16_t words = (int16_t)head_number(&head, base + facts[BLOB_FRAME_WORDS], 2);

	*blob = (struct blob){.start = cache->known & 1U << BLOB_CODE
					       ? head_number(&head, base + facts[BLOB_CODE], 8)
					       : block + base + head_number(&head, base + facts[BLOB_CODE_OFFSET], 4),
			      .end = block + base + size,
			      .serial = title,
			      .frame_size = words >= 2 ? 8 * (uint32_t)words : 0};
	if (!head_number(&head, facts[BLOCK_IS_USED], 1) || size > LARGEST_BLOB || blob->start < block ||
	    blob->end - blob->start > size || address < blob->start || address >= blob->end)
		return false;
	read_text(cache, title, blob->title, sizeof blob->title);
	blob->is_interpreter = strcmp(blob->title, "Interpreter") == 0;
	if (strcmp(blob->title, "nmethod") == 0 || strcmp(blob->title, "native nmethod") == 0) {
		blob->method = head_number(&head, base + facts[BLOB_METHOD], 8);
		blob->serial = blob->method ^ head_number(&head, base + facts[BLOB_COMPILATION], 4) << 32;
	}
	return *blob->title;
}

static bool read_symbol(const struct code_cache *cache, uint64_t symbol, char text[LONGEST_SYMBOL])
{
	const uint64_t length = field_of(cache, symbol, SYMBOL_LENGTH, 2);

	read_text(cache, length ? symbol + cache->facts[SYMBOL_TEXT] : 0, text,
		  length < LONGEST_SYMBOL ? length + 1 : LONGEST_SYMBOL);
	return *text;
}

char *code_cache_name(const struct code_cache *cache, const struct blob *blob)
{
	const uint64_t constant_part = field_of(cache, blob->method, METHOD_CONSTANT_PART, 8);
	const uint64_t pool = field_of(cache, constant_part, METHOD_POOL, 8);
	const uint64_t entry =
		pool + cache->facts[POOL_SIZE] + 8 * field_of(cache, constant_part, METHOD_NAME_INDEX, 2);
	char owner[LONGEST_SYMBOL], method[LONGEST_SYMBOL];

	if (!blob->method)
		return format_string("%s", blob->title);
	if (!read_symbol(cache, field_of(cache, field_of(cache, pool, POOL_CLASS, 8), CLASS_NAME, 8), owner) ||
	    !read_symbol(cache, number_at(cache, entry, 8), method))
		return NULL;
	for (char *slash = owner; (slash = strchr(slash, '/'));)
		*slash = '.';
	return format_string("%s.%s", owner, method);
}
