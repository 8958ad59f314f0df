/* The walker over arbitrary registers, stack, code and unwind data, for both machines. */
#include "core/walk/walk.h"

#include <stdlib.h>
#include <string.h>

/* The input is all of memory, at this address. Its last third is also a module's code and .eh_frame. */
enum { BASE = 0x10000, MAX_FRAMES = 4096 };

struct world {
	struct walk walk;
	const uint8_t *bytes;
	size_t size;
	uint8_t choices;
	bool has_switch;
	struct registers first;
	uint8_t first_flags;
};

static bool read_word(struct walk *walk, uint64_t address, uint64_t *word, enum read_purpose purpose)
{
	const struct world *world = (struct world *)walk;

	(void)purpose;
	if (!window_holds(&(struct window){BASE, world->size, 0}, address, sizeof *word))
		return false;
	memcpy(word, world->bytes + (address - BASE), sizeof *word);
	return true;
}

static bool find_code(struct walk *walk, uint64_t address, struct code *code)
{
	const struct world *world = (struct world *)walk;
	const size_t start = world->size / 3 * 2;
	const struct section module = {world->bytes + start, world->size - start, BASE + start};

	if (address - module.address >= module.size)
		return false;
	code->keeps_frame_pointer = world->choices & 2;
	if (!code->keeps_frame_pointer) {
		code->text = module;
		code->cfi = (struct cfi){.frames = module, .elf_machine = walk->machine->elf_machine};
	}
	return true;
}

/* A damaged table can hold any rule, so some pcs take theirs straight from the input. */
static struct rule rule_for(struct walk *walk)
{
	struct rule rule;
	uint64_t word;

	if (walk->registers.pc % 2 == 0 || !read_word(walk, walk->registers.pc, &word, READ_CODE))
		return fuw_walk_find_rule(walk);
	memcpy(&rule, &word, sizeof rule);
	((struct world *)walk)->has_switch |= rule_is_switch(rule);
	return rule_at(rule, walk->registers.pc);
}

static bool is_thread_stack(struct walk *walk, uint64_t address)
{
	return address - BASE < ((struct world *)walk)->size / 3;
}

static void rewind_walk(struct walk *walk)
{
	walk->registers = ((struct world *)walk)->first;
	walk->frame_flags = ((struct world *)walk)->first_flags;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct space space = {read_word, find_code, rule_for, is_thread_stack, NULL, rewind_walk};
	static void *pcs[MAX_FRAMES];
	static uintptr_t sps[MAX_FRAMES];
	static uint8_t flags[MAX_FRAMES];
	struct world world = {.bytes = data, .size = size};
	struct walk *walk = &world.walk;

	if (size < 2 * REGISTER_COUNT + 8)
		return 0;
	world.choices = data[0];
	walk_init(walk, world.choices & 1 ? &machine_aarch64 : &machine_x86_64, &space);
	walk->pcs = pcs;
	walk->sps = sps;
	walk->flags = flags;
	walk->max = world.choices & 4 ? data[1] : MAX_FRAMES;
	walk->skip = data[2] % 4;
	walk->all_registers = world.choices & 8;
	walk->no_fallback = world.choices & 16;
	walk->frame_flags = world.choices & 32 ? FUW_FRAME_INTERRUPTED : 0;
	walk->registers.known = world.choices & 64 ? UINT32_MAX : 1u << walk->machine->sp | 1u << walk->machine->fp;
	walk->registers.pc = BASE + (data[4] | data[5] << 8) % size;
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		walk->registers.value[i] = BASE + (data[8 + 2 * i] | data[9 + 2 * i] << 8) % size;
	world.first = walk->registers;
	world.first_flags = walk->frame_flags;

	const enum fuw_stop stop = fuw_walk(walk);

	if (stop > FUW_STOP_BAD_RULE || walk->count > walk->max || (stop == FUW_STOP_FULL && walk->count != walk->max))
		abort();
	/* Frames rise, except at a change of stack. */
	for (size_t i = 1; i < walk->count && !world.has_switch; i++)
		if (sps[i] <= sps[i - 1] && !((flags[i] | flags[i - 1]) & FUW_FRAME_INTERRUPTED) &&
		    !(is_thread_stack(walk, sps[i]) && !is_thread_stack(walk, sps[i - 1])))
			abort();
	return 0;
}
