#include "target/hotspot.h"

#include "core/cfi/expression.h"
#include "core/cfi/instruction.h"
#include "tables/compile/compile.h"
#include "target/state.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_PROGRAM = 16, LARGEST_REFINED = 1 << 20 };

/* A core lacks the library's constants. */
static size_t read_memory(void *arg, uint64_t address, void *buffer, size_t size)
{
	struct target *target = arg;
	const struct hotspot *hotspot = &target->generated.hotspot;
	const size_t got = generated_read(target, address, buffer, size);

	if (got || !module_file_is_intact(hotspot->library))
		return got;

	const struct section bytes = fuw_image_bytes_at(&hotspot->library->image, address - hotspot->bias);

	size = size < bytes.size ? size : bytes.size;
	if (size)
		memcpy(buffer, bytes.data, size);
	return size;
}

void hotspot_open(struct target *target, const struct module_file *library, uint64_t bias)
{
	struct hotspot *hotspot = &target->generated.hotspot;
	uint64_t exports[CODE_CACHE_EXPORTS] = {0};
	struct symbol_list symbols;

	if (hotspot->cache || !fuw_image_symbols(&library->image, SHT_DYNSYM, &symbols))
		return;
	for (size_t i = 0; i < symbols.count; i++)
		for (size_t k = 0; symbols.at[i].st_name < symbols.names_size && k < CODE_CACHE_EXPORTS; k++)
			if (strcmp(symbols.names + symbols.at[i].st_name, code_cache_exports[k]) == 0)
				exports[k] = symbols.at[i].st_value + bias;
	hotspot->library = library;
	hotspot->bias = bias;
	hotspot->cache = code_cache_open(exports, read_memory, target);
}

void hotspot_free(struct hotspot *hotspot)
{
	code_cache_close(hotspot->cache);
	index_free(&hotspot->name_index);
	free(hotspot->names.at);
}

/* The other blobs are stubs that keep a frame pointer, or that push nothing. */
bool hotspot_find_framed(struct target *target, uint64_t address, struct blob *blob)
{
	const struct code_cache *cache = target->generated.hotspot.cache;

	return cache && target->catalog->config.elf_machine == EM_X86_64 && code_cache_find(cache, address, blob) &&
	       (blob->is_interpreter || blob->frame_size);
}

static bool give_program(struct target *target, const struct blob *blob, const uint8_t program[LONGEST_PROGRAM])
{
	struct {
		uint32_t cie_length, cie_id;
		uint8_t cie[8];
		uint32_t fde_length, distance_to_cie;
		uint64_t start, size;
		uint8_t program[LONGEST_PROGRAM];
	} frames = {12,
		    0,
		    {1, '\0', 1, 0x78 /* -8 */, machine_x86_64.ra, CFA_OFFSET + machine_x86_64.ra, 1},
		    20 + LONGEST_PROGRAM,
		    20,
		    blob->start,
		    blob->end - blob->start,
		    {0}};
	const struct fuw_code_range range = {.size = sizeof range,
					     .start = blob->start,
					     .end = blob->end,
					     .eh_frame = &frames,
					     .eh_frame_size = sizeof frames};

	memcpy(frames.program, program, LONGEST_PROGRAM);
	return fuw_unwinder_add_code(target->unwinder, &range) == 0;
}

bool hotspot_give_rules(struct target *target, const struct blob *blob)
{
	enum { RBP = FUW_X86_64_RBP, RA = 16, FROM_RBP = OP_BREG0 + RBP };
	const uint32_t size = blob->frame_size;
	/* clang-format off */
	/* The interpreter keeps a record, but it moves its caller's sp, and saves the old one below the record. */
	static const uint8_t interpreted[LONGEST_PROGRAM] = {
		CFA_DEF_CFA_EXPRESSION, 3, FROM_RBP, 0x78 /* -8 */, OP_DEREF,
		CFA_EXPRESSION, RA, 2, FROM_RBP, 8,
		CFA_EXPRESSION, RBP, 2, FROM_RBP, 0};
	const uint8_t compiled[LONGEST_PROGRAM] = {
		CFA_DEF_CFA, FUW_X86_64_RSP, (uint8_t)(size | 0x80), (uint8_t)(size >> 7 | 0x80), (uint8_t)(size >> 14),
		CFA_OFFSET + RBP, 2};
	/* clang-format on */

	return give_program(target, blob, blob->is_interpreter ? interpreted : compiled);
}

bool hotspot_refine_rules(struct target *target, const struct blob *blob)
{
	const size_t size = blob->end - blob->start;

	if (blob->is_interpreter || size > LARGEST_REFINED)
		return false;

	/* No branch leads to exception handlers, nor to where a running loop enters. */
	const struct rule in_body = {(int32_t)blob->frame_size, -16, RULE_SP, RULE_SAVES_FP | RULE_DERIVED};
	uint8_t *bytes = allocate(size, 1);
	struct compiled_table table = {0};
	const bool is_given =
		target_read(target, blob->start, bytes, size) == size &&
		compile_generated((struct section){bytes, size, blob->start}, in_body, &table) == COMPILE_DONE &&
		fuw_unwinder_set_table(target->unwinder, blob->start, table.data, table.size) == 0;

	free(table.data);
	free(bytes);
	return is_given;
}

const char *hotspot_name(struct target *target, uint64_t address, uint64_t *start)
{
	struct hotspot *hotspot = &target->generated.hotspot;
	struct blob blob;

	if (!hotspot->cache || !code_cache_find(hotspot->cache, address, &blob))
		return NULL;

	const uint32_t at = index_intern(&hotspot->name_index, blob.serial, (uint32_t)blob.start, hotspot->names.count);

	if (at == hotspot->names.count) {
		char *name = code_cache_name(hotspot->cache, &blob);

		APPEND(hotspot->names, name ? catalog_path(target->catalog, name) : NULL);
		free(name);
	}
	*start = blob.start;
	return hotspot->names.at[at];
}
