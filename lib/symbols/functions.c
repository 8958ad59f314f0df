#include "symbols/functions.h"

#include <stdlib.h>

enum { NESTING_LIMIT = 1 << 16 };

enum next_step { STEP_OVER, STEP_INTO, STEP_FAILED };

/* An entry on the path from the root of a walk. */
struct level {
	Dwarf_Die die;
	Dwarf_Half tag;
	size_t call; /* the innermost one around it; a visitor changes it for the children */
};

struct walk {
	struct unit_functions *unit;
	struct function *function;
	enum next_step (*visit)(const struct walk *walk, struct level *level);
};

/* Visits what lies under the root in order. It does not recurse, since callers may have small stacks. */
static bool walk_children(const struct walk *walk, Dwarf_Die root)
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

			*level = (struct level){.die = die, .call = depth ? path[depth - 1].call : 0};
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

static bool add_function(struct unit_functions *unit, Dwarf_Die die)
{
	struct dwarf_source *source = unit->root.source;
	struct function *functions = fuw_array_grow(unit->functions, &unit->capacity, unit->count, sizeof *functions);
	struct die_facts entry;
	Dwarf_Off offset;

	if (!functions)
		return false;
	unit->functions = functions;
	if (dwarf_dieoffset(die, &offset, &source->error) != DW_DLV_OK || !fuw_entry_read(source, die, &entry))
		return false;
	functions[unit->count] = (struct function){.offset = offset};
	return fuw_entry_add_ranges(&entry, &unit->addressing, &unit->ranges, unit->count++);
}

static enum next_step visit_for_functions(const struct walk *walk, struct level *level)
{
	struct unit_functions *unit = walk->unit;

	if (level->tag == DW_TAG_subprogram && has_code(unit->root.source, level->die) &&
	    !add_function(unit, level->die))
		return STEP_FAILED;
	switch (level->tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
		return STEP_INTO;
	case DW_TAG_subprogram:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_lexical_block:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return unit->searched == SEARCHED_ALL ? STEP_INTO : STEP_OVER;
	default:
		return STEP_OVER;
	}
}

static bool add_call(struct function *function, struct call call)
{
	struct call *calls =
		fuw_array_grow(function->calls, &function->call_capacity, function->call_count, sizeof *calls);

	if (!calls)
		return false;
	function->calls = calls;
	calls[function->call_count++] = call;
	return function->call_count < UINT32_MAX;
}

static enum next_step visit_for_calls(const struct walk *walk, struct level *level)
{
	struct function *function = walk->function;
	struct die_facts entry;

	if (level->tag == DW_TAG_lexical_block || level->tag == DW_TAG_try_block || level->tag == DW_TAG_catch_block)
		return STEP_INTO;
	if (level->tag != DW_TAG_inlined_subroutine)
		return STEP_OVER;
	if (!fuw_entry_read(walk->unit->root.source, level->die, &entry))
		return STEP_FAILED;

	const struct call call = {
		.origin = entry.origin,
		.name = entry.linkage_name ? entry.linkage_name : entry.name,
		.depth = function->calls[level->call].depth + 1,
		.caller_distance = (uint32_t)(function->call_count - level->call),
		.file = entry.call_file.kind ? (uint32_t)entry.call_file.number : UINT32_MAX,
		.line = (uint32_t)entry.call_line.number,
		.column = (uint32_t)entry.call_column.number,
	};

	level->call = function->call_count;
	return add_call(function, call) &&
			       fuw_entry_add_ranges(&entry, &walk->unit->addressing, &function->ranges, level->call)
		       ? STEP_INTO
		       : STEP_FAILED;
}

static bool walk_from(const struct walk *walk, uint64_t offset)
{
	Dwarf_Die root = fuw_entry_at((struct entry_place){walk->unit->root.source, offset});

	if (!root)
		return false;

	const bool ok = walk_children(walk, root);

	dwarf_dealloc_die(root);
	return ok;
}

/* Most functions lie outside types and other functions, so those are searched only when an address was not found. */
static bool search_further(struct unit_functions *unit)
{
	unit->searched++;
	fuw_range_clear(&unit->ranges);

	const bool ok = walk_from(&(struct walk){.unit = unit, .visit = visit_for_functions}, unit->root.offset);

	fuw_range_sort(&unit->ranges, TIE_HIGHEST_VALUE);
	return ok;
}

bool fuw_functions_find(struct unit_functions *unit, uint64_t address, struct call **call)
{
	const struct range *range;

	*call = NULL;
	while (!(range = fuw_range_find(&unit->ranges, address))) {
		if (unit->searched == SEARCHED_ALL)
			return true;
		if (!search_further(unit))
			return false;
	}

	struct function *function = &unit->functions[range->value];

	if (!function->call_count &&
	    !(add_call(function, (struct call){.origin = {unit->root.source, function->offset}}) &&
	      walk_from(&(struct walk){unit, function, visit_for_calls}, function->offset)))
		return false;
	*call = function->calls;
	for (size_t i = function->ranges.count; i--;) {
		range = &function->ranges.ranges[i];
		if (address - range->start < range->end - range->start) {
			*call += range->value;
			break;
		}
	}
	return true;
}

void fuw_functions_free(struct unit_functions *unit)
{
	for (size_t i = 0; i < unit->count; i++) {
		free(unit->functions[i].calls);
		fuw_range_clear(&unit->functions[i].ranges);
	}
	free(unit->functions);
	fuw_range_clear(&unit->ranges);
}

const char *fuw_call_name(struct call *call)
{
	if (call->origin.source && !call->name)
		call->name = fuw_entry_name(call->origin);
	call->origin.source = NULL;
	return call->name;
}
