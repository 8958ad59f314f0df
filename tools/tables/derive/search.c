#include "tables/derive/search.h"

#include "tables/derive/dynamic.h"
#include "tables/derive/references.h"
#include "tables/derive/walk.h"

#include <string.h>

/* The rest of a file is searched for references if it is small, or no more than so many times what is unexplained. */
enum { SMALL_FILE = 16 << 20, SEARCH_RATIO = 256 };
enum { MAX_SWEEPS = 3, MAX_SEGMENTS = 256, LONGEST_FIBER_START = 12 };

struct search {
	struct code_map *map;
	struct walker walker;
	size_t walked;		       /* of the map's functions */
	uint16_t last_call, last_jump; /* the shapes of the last call and open jump that the sweep passed */
	bool is_jump_near;	       /* no function has started since that jump */
	bool has_progressed;
};

static void explain_signal_returns(struct code_map *map, struct section code)
{
	/* `mov $15, %rax; syscall`, in either width. A handler's return address looks up the no-op before it. */
	static const char *const heads[] = {"\x90\x48\xc7\xc0", "\x48\xc7\xc0", "\x90\xb8", "\xb8"};
	static const uint8_t tail[] = {15, 0, 0, 0, 0x0f, 0x05};
	static const struct shape trampoline = {.rule = {.kind = RULE_SIGNAL, .flags = RULE_DERIVED}};

	for (const uint8_t *found; (found = memmem(code.data, code.size, tail, sizeof tail));) {
		const size_t before = (size_t)(found - code.data);
		const bool sets_r8 = before >= 2 && found[-2] == 0x41;

		for (size_t i = 0; !sets_r8 && i < sizeof heads / sizeof *heads; i++) {
			const size_t head = strlen(heads[i]);

			if (head <= before && memcmp(found - head, heads[i], head) == 0)
				map_explain(map, code.address + before - head, head + sizeof tail,
					    map_shape(map, trampoline));
		}
		code = bytes_after(code, before + sizeof tail);
	}
}

/*
 * A fiber library jumps to a stub that calls the fiber's function through a pointer. The stub pushes nothing, so that
 * call would be misaligned had the stub been called itself, and it traps instead of returning.
 */
static bool starts_fiber(struct code_map *map, uint64_t address)
{
	struct instruction next;
	bool has_called_pointer = false, is_after_call = false;

	for (size_t i = 0; i < LONGEST_FIBER_START; i++, address += next.length, map->budget--) {
		instruction_decode(&next, map_code(map, address));
		if (next.flow == FLOW_TRAP)
			return has_called_pointer && is_after_call;
		is_after_call = next.flow == FLOW_CALL;
		if (!is_after_call && (next.flow != FLOW_NEXT || next.writes & 1U << RSP))
			return false;
		has_called_pointer |= is_after_call && !next.is_direct && !memory_is_fixed(&next.memory);
	}
	return false;
}

static bool explain_fiber_start(struct search *search, uint64_t address)
{
	return !map_is_v8(search->map, address) && starts_fiber(search->map, address) &&
	       walk_from(&search->walker, address, &(struct state){.role = ROLE_OUTERMOST}, EVIDENCE_NONE);
}

static void walk_new_functions(struct search *search)
{
	struct code_map *map = search->map;
	const struct state entry = state_on_entry();

	while (search->walked < map->function_count) {
		const uint64_t address = map->functions[search->walked++];
		const uint16_t shape = map_cell(map, address)->shape;
		const struct rule rule = map->shapes[shape].rule;

		if (!shape) {
			if (!walk_from(&search->walker, address, &entry, EVIDENCE_NONE))
				explain_fiber_start(search, address);
		} else if (rule.kind != RULE_NONE && rule.kind != RULE_END && rule.kind != RULE_SIGNAL &&
			   !state_obeys(&entry, rule)) {
			walk_from(&search->walker, address, &(struct state){0}, EVIDENCE_NONE);
		}
	}
}

static bool guess_state(struct search *search, uint64_t address, struct value sp, struct value fp, struct value fp_slot,
			enum evidence needed)
{
	const struct state state = {.gpr = {[RSP] = sp, [RBP] = fp}, .fp_slot = fp_slot};

	return !state_is_unwound(&state) && walk_from(&search->walker, address, &state, needed);
}

static bool guess_realigned(struct search *search, uint64_t address, struct shape shape)
{
	struct state state = {.gpr = {[RSP] = shape.sp}, .fp_slot = shape.fp_slot};

	if (!(shape.rule.flags & (RULE_SAVES_FP | RULE_LOSES_FP)))
		state.gpr[RBP].kind = VALUE_CALLER_FP;
	state_assume(&state, shape.rule);
	return walk_from(&search->walker, address, &state, EVIDENCE_BALANCED);
}

/* Assumes as little as it can of the caller's rbp, so that the evidence covers all that the rules say of it. */
static bool guess_shape(struct search *search, uint64_t address, uint16_t number, enum evidence needed)
{
	static const struct value unknown, in_place = {.kind = VALUE_CALLER_FP};
	const struct shape shape = search->map->shapes[number];

	if (shape.rule.kind == RULE_FP)
		return guess_state(search, address, shape.sp, frame_value(-shape.rule.cfa_offset), shape.fp_slot,
				   needed);
	if (shape.rule.kind == RULE_SP_SLOT || (shape.rule.kind >= RULE_REGISTER && shape.sp.kind == VALUE_ALIGNED))
		return needed == EVIDENCE_BALANCED && guess_realigned(search, address, shape);
	if (shape.rule.kind != RULE_SP)
		return false;
	if (!(shape.rule.flags & RULE_SAVES_FP))
		return guess_state(search, address, shape.sp, in_place, unknown, needed);
	return guess_state(search, address, shape.sp, unknown, shape.fp_slot, needed) ||
	       (number == search->last_jump && needed == EVIDENCE_BALANCED &&
		(guess_state(search, address, shape.sp, in_place, unknown, needed) ||
		 guess_state(search, address, shape.sp, in_place, shape.fp_slot, needed)));
}

/* A codec's function often ends in a jump through a table without bounds. Its first case comes next, and returns. */
static bool guess_dispatcher(struct search *search, uint64_t address)
{
	const struct state entry = state_on_entry();

	search->walker.expects_cases = true;

	const bool holds = walk_from(&search->walker, address, &entry, EVIDENCE_BALANCED);

	search->walker.expects_cases = false;
	return holds;
}

/* Unexplained code is a function, or a block of one that no edge we know of leads to. */
static bool guess(struct search *search, uint64_t address, const struct instruction *first)
{
	struct walker *walker = &search->walker;
	const bool is_pointed_to = map_cell(search->map, address)->flags & (CELL_REFERENCED | CELL_MENTIONED);
	const bool is_referenced = map_cell(search->map, address)->flags & CELL_REFERENCED;
	struct state entry = state_on_entry();

	/* glibc ends the FDE of clone just before the system call, since no rule suits both parent and child. */
	if (first->operation == OP_SYSCALL && !map_cell(search->map, address - 1))
		entry.gpr[RAX] = (struct value){SYSCALL_CLONE3, 0, VALUE_CONSTANT};
	if (walk_from(walker, address, &entry, EVIDENCE_BALANCED))
		return true;

	if (is_referenced && explain_fiber_start(search, address))
		return true;

	uint16_t shapes[] = {search->last_jump, search->last_call, walker->met};

	for (size_t i = 0; i < 3; i++) {
		if ((i && shapes[i] == shapes[0]) || (i == 2 && shapes[2] == shapes[1]))
			continue;
		walker->met = 0;
		if (guess_shape(search, address, shapes[i], EVIDENCE_BALANCED))
			return true;
		shapes[2] = shapes[2] ? shapes[2] : walker->met;
	}
	/* What never returns: the first function of a thread, say, or the label of a computed goto. */
	if (is_pointed_to &&
	    (walk_from(walker, address, &entry, EVIDENCE_FITTING) ||
	     (search->is_jump_near && guess_shape(search, address, search->last_jump, EVIDENCE_FITTING))))
		return true;
	return is_referenced && guess_dispatcher(search, address);
}

/* How far the sweep moves past an unexplained instruction. An address that is known to matter puts it back in step. */
static size_t stride(const struct cell *cells, size_t length)
{
	for (size_t i = 1; i < length; i++)
		if (cells[i].shape || cells[i].flags & (CELL_FUNCTION | CELL_REFERENCED))
			return i;
	return length;
}

static void pass_explained(struct search *search, const struct cell *cell)
{
	if (cell->flags & CELL_FUNCTION)
		search->is_jump_near = false;
	if (cell->flags & CELL_CALL)
		search->last_call = cell->shape;
	if (cell->flags & CELL_OPEN_JUMP) {
		search->last_jump = cell->shape;
		search->is_jump_near = true;
	}
}

/* Decodes what is unexplained, in order, and makes guesses wherever control cannot come from the bytes before. */
static void sweep(struct search *search, const struct gap *gap)
{
	bool may_start = true, is_in_step = true;
	struct instruction instruction;

	search->is_jump_near = false;
	for (size_t at = 0, padding_end = 0; at < gap->code.size && !gap->is_v8 && search->map->budget > 0;) {
		const struct cell *cell = &gap->cells[at];
		const struct section code = bytes_after(gap->code, at);

		if (cell->shape) {
			pass_explained(search, cell);
			may_start = is_in_step = true;
			at++;
			continue;
		}

		if (padding_end <= at)
			padding_end = at + padding_length(code);

		const size_t padding = padding_end - at;

		if (padding) {
			may_start |= (code.address + padding) % 16 == 0 && !is_in_step;
			is_in_step |= may_start && (code.address + padding) % 16 == 0;
			at += stride(cell, padding);
			continue;
		}
		instruction_decode(&instruction, code);
		is_in_step |= (cell->flags & CELL_REFERENCED) != 0;

		const size_t length = stride(cell, instruction.length);

		if (is_in_step && length == instruction.length && (may_start || cell->flags & CELL_REFERENCED) &&
		    guess(search, code.address, &instruction)) {
			search->has_progressed = true;
			walk_new_functions(search);
			continue;
		}
		is_in_step &= instruction.flow != FLOW_INVALID;
		may_start = instruction.flow != FLOW_NEXT && instruction.flow != FLOW_BRANCH;
		at += length;
	}
}

static uint64_t unexplained_size(const struct code_map *map)
{
	uint64_t size = 0;

	for (size_t i = 0; i < map->gap_count; i++) {
		const struct gap *gap = &map->gaps[i];

		for (size_t at = 0; at < gap->code.size && !gap->is_v8; at++) {
			if (!gap->cells[at].shape)
				at += padding_length(bytes_after(gap->code, at));
			size += at < gap->code.size && !gap->cells[at].shape;
		}
	}
	return size;
}

/* Go has an ABI of its own, so what would bear a guess out elsewhere shows little there. */
static bool is_made_by_go(const struct image *file)
{
	uint64_t address, size;

	return fuw_image_find_section(file, ".go.buildinfo", &address, &size);
}

void explain_function(struct code_map *map, uint64_t address)
{
	struct search search = {.map = map};

	walker_create(&search.walker, map);
	map_mark(map, address, CELL_FUNCTION);
	walk_new_functions(&search);
	walker_free(&search.walker);
}

void explain_code(struct code_map *map, const struct code_range *covered, size_t covered_count)
{
	if (!map->gap_count || map->file->segment_count > MAX_SEGMENTS)
		return;

	struct search search = {.map = map};
	const uint64_t entry = program_entry(map->file);

	walker_create(&search.walker, map);
	for (size_t i = 0; i < map->gap_count; i++)
		explain_signal_returns(map, map->gaps[i].code);
	mark_declared_functions(map);
	if (entry && map_cell(map, entry))
		walk_from(&search.walker, entry, &(struct state){.role = ROLE_OUTERMOST}, EVIDENCE_NONE);
	walk_new_functions(&search);

	const uint64_t left = is_made_by_go(map->file) ? 0 : unexplained_size(map);

	if (left && (map->file->file_size <= SMALL_FILE || map->file->file_size / SEARCH_RATIO <= left)) {
		mark_data_references(map);
		mark_code_references(map, covered, covered_count);
		walk_new_functions(&search);
	}
	search.has_progressed = left != 0;
	for (size_t round = 0; round < MAX_SWEEPS && search.has_progressed; round++) {
		search.has_progressed = false;
		for (size_t i = 0; i < map->gap_count; i++)
			sweep(&search, &map->gaps[i]);
	}
	walker_free(&search.walker);
}
