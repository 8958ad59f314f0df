#include "symbols/functions.h"

#include <stdlib.h>

enum { NESTING_LIMIT = 1 << 16 };

enum next_step { STEP_OVER, STEP_INTO, STEP_FAILED };

/* An entry on the path from the root of a walk. */
struct level {
	Dwarf_Die die;
	Dwarf_Half tag;
	bool is_in_function;
};

struct entry_walk {
	struct unit_functions *unit;
	size_t caller; /* when its calls are read */
	enum next_step (*visit)(const struct entry_walk *walk, const struct level *level);
};

/* Visits what lies under the root in order. It does not recurse, since callers may have small stacks. */
static bool walk_children(const struct entry_walk *walk, Dwarf_Die root)
{
	struct dwarf_source *source = walk->unit->root.source;
	struct level *path = NULL;
	size_t depth = 0, capacity = 0;
	Dwarf_Die die;
	int status = dwarf_child(root, &die, &source->error);

	while (status == DW_DLV_OK || (status == DW_DLV_NO_ENTRY && depth)) {
		if (status == DW_DLV_OK) {
			struct level *grown =
				depth < NESTING_LIMIT ? fuw_array_grow(path, &capacity, depth, sizeof *path) : NULL;

			if (!grown)
				break;
			path = grown;

			struct level *level = &path[depth];

			*level = (struct level){.die = die,
						.is_in_function = depth && (path[depth - 1].is_in_function ||
									    path[depth - 1].tag == DW_TAG_subprogram)};
			depth++;

			const enum next_step step = dwarf_tag(die, &level->tag, &source->error) == DW_DLV_OK
							    ? walk->visit(walk, level)
							    : STEP_FAILED;

			if (step == STEP_FAILED)
				break;
			if (step == STEP_INTO && (status = dwarf_child(die, &die, &source->error)) != DW_DLV_NO_ENTRY)
				continue;
		}
		depth--;
		status = dwarf_siblingof_b(source->debug, path[depth].die, true, &die, &source->error);
		dwarf_dealloc_die(path[depth].die);
	}

	const bool is_done = status == DW_DLV_NO_ENTRY;

	while (depth)
		dwarf_dealloc_die(path[--depth].die);
	free(path);
	return is_done;
}

static bool has_code(struct dwarf_source *source, Dwarf_Die die)
{
	Dwarf_Bool has = false;

	return (dwarf_hasattr(die, DW_AT_low_pc, &has, &source->error) == DW_DLV_OK && has) ||
	       (dwarf_hasattr(die, DW_AT_ranges, &has, &source->error) == DW_DLV_OK && has);
}

/* With no caller, it is a function. */
static bool add_call(struct unit_functions *unit, Dwarf_Die die, const size_t *caller)
{
	struct dwarf_source *source = unit->root.source;
	struct call *calls = fuw_array_grow(unit->calls, &unit->capacity, unit->count, sizeof *calls);
	struct die_facts entry;
	Dwarf_Off offset;

	if (!calls)
		return false;
	unit->calls = calls;
	if (dwarf_dieoffset(die, &offset, &source->error) != DW_DLV_OK || !fuw_entry_read(source, die, &entry))
		return false;
	calls[unit->count] = (struct call){
		.offset = offset,
		.origin = entry.linkage_name || entry.name ? (struct entry_place){source, offset} : entry.origin,
		.depth = caller ? calls[*caller].depth + 1 : 0,
		.caller_distance = caller ? (uint32_t)(unit->count - *caller) : 0,
		.file = entry.call_file.kind ? (uint32_t)entry.call_file.number : UINT32_MAX,
		.line = (uint32_t)entry.call_line.number,
		.column = (uint32_t)entry.call_column.number,
	};
	return fuw_entry_add_ranges(&entry, &unit->addressing, caller ? &unit->call_ranges : &unit->function_ranges,
				    unit->count++) &&
	       unit->count < UINT32_MAX && unit->call_ranges.count < UINT32_MAX;
}

static enum next_step visit_for_functions(const struct entry_walk *walk, const struct level *level)
{
	struct unit_functions *unit = walk->unit;

	if (level->tag == DW_TAG_subprogram && has_code(unit->root.source, level->die) &&
	    !add_call(unit, level->die, NULL))
		return STEP_FAILED;
	switch (level->tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return STEP_INTO;
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
		return unit->searched >= SEARCHED_FUNCTIONS ? STEP_INTO : STEP_OVER;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return unit->searched == SEARCHED_ALL || level->is_in_function ? STEP_INTO : STEP_OVER;
	default:
		return STEP_OVER;
	}
}

static enum next_step visit_for_calls(const struct entry_walk *walk, const struct level *level)
{
	if (level->tag == DW_TAG_lexical_block || level->tag == DW_TAG_try_block || level->tag == DW_TAG_catch_block)
		return STEP_INTO;
	return level->tag != DW_TAG_inlined_subroutine || add_call(walk->unit, level->die, &walk->caller) ? STEP_OVER
													  : STEP_FAILED;
}

static bool walk_from(const struct entry_walk *walk, uint64_t offset)
{
	Dwarf_Die root = fuw_entry_at((struct entry_place){walk->unit->root.source, offset});

	if (!root)
		return false;

	const bool ok = walk_children(walk, root);

	dwarf_dealloc_die(root);
	return ok;
}

static bool search_further(struct unit_functions *unit)
{
	unit->searched++;
	fuw_range_clear(&unit->function_ranges);

	const bool ok = walk_from(&(struct entry_walk){.unit = unit, .visit = visit_for_functions}, unit->root.offset);

	fuw_range_sort(&unit->function_ranges, TIE_HIGHEST_VALUE);
	return ok;
}

static bool read_calls(struct unit_functions *unit, size_t caller)
{
	const size_t first = unit->call_ranges.count;

	if (!unit->calls[caller].offset)
		return true;
	if (!walk_from(&(struct entry_walk){unit, caller, visit_for_calls}, unit->calls[caller].offset))
		return false;
	unit->calls[caller].offset = 0;
	unit->calls[caller].first_range = (uint32_t)first;
	unit->calls[caller].range_count = (uint32_t)(unit->call_ranges.count - first);
	return true;
}

static const struct mapped_range *call_in(const struct unit_functions *unit, const struct call *caller,
					  uint64_t address)
{
	for (size_t i = caller->range_count; i--;) {
		const struct mapped_range *range = &unit->call_ranges.ranges[caller->first_range + i];

		if (range->start <= address && address < range->end)
			return range;
	}
	return NULL;
}

bool fuw_functions_find(struct unit_functions *unit, uint64_t address, bool is_padding, struct call **call)
{
	const struct mapped_range *range;

	*call = NULL;
	while (!(range = fuw_range_find(&unit->function_ranges, address)) &&
	       unit->searched < (is_padding ? SEARCHED_NAMESPACES : SEARCHED_ALL))
		if (!search_further(unit))
			return false;
	for (; range; range = call_in(unit, *call, address)) {
		const size_t index = range->value;

		if (!read_calls(unit, index))
			return false;
		*call = &unit->calls[index];
	}
	return true;
}

void fuw_functions_free(struct unit_functions *unit)
{
	free(unit->calls);
	fuw_range_clear(&unit->function_ranges);
	fuw_range_clear(&unit->call_ranges);
}

const char *fuw_call_name(struct call *call)
{
	if (call->origin.source)
		call->name = fuw_entry_name(call->origin);
	call->origin.source = NULL;
	return call->name;
}
