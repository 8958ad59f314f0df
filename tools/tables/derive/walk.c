#include "tables/derive/walk.h"

#include "common/memory.h"
#include "tables/derive/dynamic.h"

#include <stdlib.h>

enum { NO_NODE = UINT32_MAX };
enum { MAX_NODES = 1 << 18, MAX_CUTS = 64, MAX_CUTS_UNPROVEN = 2, LONGEST_PADDING = 64, LONGEST_DISPATCH = 6 };

struct node {
	uint64_t address;
	struct instruction instruction;
	struct state state;
	struct value target; /* of an indirect jump, once known: later states must reach the same places */
	uint32_t previous;   /* the instruction before it, if that is the only way here */
	uint32_t doubted;    /* the last call or switch on the first path here */
	uint32_t place;	     /* in the hash table */
	uint16_t untouched;  /* by this call, where that matters */
	uint8_t evidence;    /* enum evidence */
	bool is_pending, is_faulty, is_open_jump;
};

/* One way out of a node. */
struct edge {
	uint32_t from;
	uint64_t to;
	const struct state *state;
	bool is_doubtful;
};

void walker_create(struct walker *walker, struct code_map *map)
{
	/* A walk has at most a node for each byte, so little code needs only a small table. */
	*walker = (struct walker){.map = map, .subroutines = {.map = map}, .place_count = 2};
	while (walker->place_count < 2 * MAX_NODES && walker->place_count < 2 * map->size)
		walker->place_count *= 2;
	walker->places = allocate(walker->place_count, sizeof *walker->places);
	callees_create(&walker->callees, map);
}

void walker_free(struct walker *walker)
{
	callees_free(&walker->callees);
	subroutines_free(&walker->subroutines);
	free(walker->nodes);
	free(walker->places);
	free(walker->pending);
	free(walker->cuts);
}

/* A fault on a certain path may yet be hidden by a merge, so the verdict on it waits for the end of the walk. */
static void contradict(struct walker *walker, uint32_t at, uint32_t doubted)
{
	if (doubted != NO_NODE)
		walker->blamed = doubted;
	else if (walker->is_guess)
		walker->is_refuted = true;
	else
		walker->nodes[at].is_faulty = true;
}

static void schedule(struct walker *walker, uint32_t at)
{
	if (walker->nodes[at].is_pending)
		return;
	walker->nodes[at].is_pending = true;
	walker->pending =
		reserve(walker->pending, &walker->pending_capacity, walker->pending_count + 1, sizeof *walker->pending);
	walker->pending[walker->pending_count++] = at;
}

/* The place in the hash table that has, or is free for, that address. Places left by earlier walks are free. */
static uint32_t place_for(struct walker *walker, uint64_t address, bool *is_taken)
{
	for (uint32_t place = (uint32_t)(address * 0x9e3779b97f4a7c15 >> 32);; place++, walker->map->budget--) {
		const uint32_t at = walker->places[place &= walker->place_count - 1];

		*is_taken = at < walker->node_count && walker->nodes[at].place == place;
		if (!*is_taken || walker->nodes[at].address == address)
			return place;
	}
}

static void enter(struct walker *walker, struct edge edge, uint32_t doubted)
{
	bool is_known;
	const uint32_t place = place_for(walker, edge.to, &is_known);

	if (is_known) {
		struct node *node = &walker->nodes[walker->places[place]];
		const bool gains_way_in = node->previous != NO_NODE && node->previous != edge.from;

		if (gains_way_in)
			node->previous = NO_NODE;
		if (state_merge(&node->state, edge.state) || gains_way_in)
			schedule(walker, walker->places[place]);
		return;
	}
	if (walker->node_count == MAX_NODES) {
		walker->is_refuted = true;
		return;
	}
	walker->nodes = reserve(walker->nodes, &walker->node_capacity, walker->node_count + 1, sizeof *walker->nodes);
	walker->places[place] = (uint32_t)walker->node_count;

	struct node *node = &walker->nodes[walker->node_count++];

	*node = (struct node){
		.address = edge.to, .state = *edge.state, .previous = edge.from, .doubted = doubted, .place = place};
	instruction_decode(&node->instruction, map_code(walker->map, edge.to));
	schedule(walker, walker->places[place]);
}

static void prove(struct walker *walker, uint32_t at)
{
	walker->nodes[at].evidence = EVIDENCE_BALANCED;
}

/* A jump out of the function. Only glue such as a PLT makes one with words still on the stack. */
static void leave(struct walker *walker, uint32_t at, const struct state *state, uint32_t doubted)
{
	if (state_is_unwound(state))
		prove(walker, at);
	else if (state_height(state) && (walker->is_guess || doubted != NO_NODE))
		contradict(walker, at, doubted);
}

static void join_explained(struct walker *walker, const struct cell *cell, struct edge edge, uint32_t doubted)
{
	static const struct state lost;
	const struct shape *shape = &walker->map->shapes[cell->shape];
	const struct value sp = edge.state->gpr[RSP];
	const bool heights_differ = sp.kind && shape->sp.kind && !values_equal(sp, shape->sp);
	/* A walk that is taking rules away must go on past calls, as the one that made them did. */
	const bool may_not_exist = edge.is_doubtful && !map_cell(walker->map, walker->nodes[edge.from].address)->shape;

	if (walker->is_guess && !(cell->flags & CELL_BEGINS)) {
		contradict(walker, edge.from, doubted);
		return;
	}
	if (may_not_exist || shape->rule.kind == RULE_NONE || shape->rule.kind == RULE_SIGNAL)
		return;
	if (state_obeys(edge.state, shape->rule) && !(walker->is_guess && heights_differ)) {
		prove(walker, edge.from);
	} else if (walker->is_guess) {
		walker->met = walker->met ? walker->met : cell->shape;
		contradict(walker, edge.from, doubted);
	} else {
		edge.state = &lost;
		enter(walker, edge, NO_NODE);
	}
}

static size_t padding_at(struct code_map *map, uint64_t address)
{
	struct section code = map_code(map, address);

	code.size = code.size < LONGEST_PADDING ? code.size : LONGEST_PADDING;
	return padding_length(code);
}

/* Whether only padding lies between here and another function. */
static bool ends_function(struct code_map *map, uint64_t address)
{
	const struct cell *here = map_cell(map, address), *next = map_cell(map, address + padding_at(map, address));

	return !next || (here->flags | next->flags) & CELL_FUNCTION ||
	       map->shapes[next->shape].rule.kind == RULE_SIGNAL;
}

static bool calls_subroutine(struct walker *walker, uint32_t at)
{
	const struct instruction *instruction = &walker->nodes[at].instruction;

	return instruction->flow == FLOW_CALL && untouched_by_call(&walker->subroutines, instruction);
}

static void follow(struct walker *walker, struct edge edge)
{
	struct code_map *map = walker->map;
	const uint32_t earlier = walker->nodes[edge.from].doubted;
	/* An outermost frame has no height to show which call was its last, so suspect the first. */
	const bool is_outermost = edge.state->role == ROLE_OUTERMOST;
	/* A subroutine that is known to hold a return is the less likely culprit. */
	const bool keeps_earlier = (is_outermost || walker->nodes[edge.from].untouched) && earlier != NO_NODE &&
				   (is_outermost || !calls_subroutine(walker, earlier));
	const uint32_t doubted = edge.is_doubtful && !keeps_earlier ? edge.from : earlier;
	struct cell *cell = map_cell(map, edge.to);

	if (edge.is_doubtful && ends_function(map, edge.to))
		return;
	if (!cell && !fuw_image_is_code(map->file, edge.to)) {
		contradict(walker, edge.from, doubted);
	} else if (!cell) {
		/* Running into code that has CFI shows nothing: this may be data, or a part of that function. */
		if (walker->nodes[edge.from].instruction.flow == FLOW_JUMP)
			leave(walker, edge.from, edge.state, doubted);
	} else if (cell->flags & CELL_FUNCTION && edge.to != walker->nodes[0].address &&
		   (state_height(edge.state) <= 8 || walker->is_guess || doubted != NO_NODE)) {
		leave(walker, edge.from, edge.state, doubted);
	} else if (cell->shape) {
		join_explained(walker, cell, edge, doubted);
	} else {
		enter(walker, edge, doubted);
	}
}

static uint64_t address_after(const struct node *node)
{
	return node->address + node->instruction.length;
}

static bool is_cut(struct walker *walker, const struct node *node)
{
	return map_cell(walker->map, node->address)->flags & CELL_CUT;
}

static bool may_return(struct walker *walker, const struct node *node)
{
	const struct instruction *call = &node->instruction;
	const uint64_t next = address_after(node) + padding_at(walker->map, address_after(node));

	/* The walk has not yet marked the functions that it calls, and one of them may come next. */
	if (is_cut(walker, node) || (call->is_direct && (uint64_t)call->immediate == next))
		return false;
	/* With nothing pushed, a call that does not return would let the next function bear out any guess. */
	if (walker->is_guess && state_height(&node->state) == 8)
		return false;
	return !call_never_returns(&walker->callees, call);
}

static void follow_call(struct walker *walker, uint32_t at, struct state *after)
{
	struct node *node = &walker->nodes[at];
	const struct instruction *call = &node->instruction;
	const int64_t height = state_height(&node->state);
	const bool is_misaligned = height % 16 != 0;

	/* Compiled code has no need of this, which would take as long again as the walk. */
	node->untouched = is_misaligned || !height ? untouched_by_call(&walker->subroutines, call) : 0;
	state_keep(after, &node->state, node->untouched);
	walker->has_misaligned_call |= is_misaligned && !node->untouched;
	if (height && !is_misaligned)
		node->evidence = EVIDENCE_FITTING;
	/* Compilers and people skip the alignment for subroutines that they know, but not after any other call. */
	if ((is_misaligned && node->doubted != NO_NODE && state_height(&walker->nodes[node->doubted].state) % 16 == 0 &&
	     !(node->untouched && calls_subroutine(walker, node->doubted))) ||
	    (walker->is_guess && call->is_direct && !fuw_image_is_code(walker->map->file, (uint64_t)call->immediate)))
		contradict(walker, at, node->doubted);
	else if (node->untouched ? !is_cut(walker, node) : may_return(walker, node))
		follow(walker, (struct edge){at, address_after(node), after, true});
}

/* Where the default of a switch cannot happen, GCC may keep this branch and aim it at any code. */
static bool guards_switch(struct code_map *map, const struct node *branch)
{
	struct instruction next = {.flow = branch->instruction.condition == IF_ABOVE ? FLOW_NEXT : FLOW_INVALID};
	uint64_t address = address_after(branch);

	for (size_t i = 0; i < LONGEST_DISPATCH && next.flow == FLOW_NEXT; i++, address += next.length, map->budget--)
		instruction_decode(&next, map_code(map, address));
	return next.flow == FLOW_JUMP && !next.is_direct;
}

static void follow_branch(struct walker *walker, uint32_t at, const struct state *after, bool is_taken)
{
	const struct node *node = &walker->nodes[at];
	const uint64_t target = is_taken ? (uint64_t)node->instruction.immediate : address_after(node);
	const bool is_doubtful = is_taken && guards_switch(walker->map, node);
	struct state state = *after;
	uint32_t setter = node->previous;

	/* One comparison may serve two branches. */
	if (setter != NO_NODE && walker->nodes[setter].instruction.flow == FLOW_BRANCH)
		setter = walker->nodes[setter].previous;
	if (setter != NO_NODE)
		state_branch(&state, &walker->nodes[setter].instruction, node->instruction.condition, is_taken);
	if (!is_doubtful || !is_cut(walker, node))
		follow(walker, (struct edge){at, target, &state, is_doubtful});
}

static bool read_case(struct section entries, struct value table, size_t position, uint64_t *target)
{
	int32_t offset;

	if (table.kind == VALUE_ABSOLUTE_CASE)
		return table_entry_at(entries, position, target, sizeof *target);
	if (!table_entry_at(entries, position, &offset, sizeof offset))
		return false;
	*target = entries.address + (uint64_t)(int64_t)offset;
	return true;
}

static bool follow_table(struct walker *walker, uint32_t at, const struct state *state)
{
	const struct value table = walker->nodes[at].target;
	const struct section entries = fuw_image_bytes_at(walker->map->file, (uint64_t)table.number);
	uint64_t target;

	walker->map->budget -= table.count / 4;
	for (size_t i = 0; i < table.count; i++)
		if (!read_case(entries, table, i, &target) || !map_cell(walker->map, target))
			return false;
	for (size_t i = 0; i < table.count && read_case(entries, table, i, &target); i++)
		follow(walker, (struct edge){at, target, state, true});
	return true;
}

static void follow_indirect_jump(struct walker *walker, uint32_t at, const struct state *state)
{
	struct node *node = &walker->nodes[at];
	const struct instruction *jump = &node->instruction;

	if (memory_is_fixed(&jump->memory)) {
		leave(walker, at, state, node->doubted);
		return;
	}

	const struct value target = jump->dest == NO_GPR ? state_load(state, &jump->memory) : state->gpr[jump->dest];

	if (!node->target.kind && (target.kind == VALUE_RELATIVE_CASE || target.kind == VALUE_ABSOLUTE_CASE))
		node->target = target;
	if (node->target.kind && !is_cut(walker, node) && follow_table(walker, at, state))
		return;
	node->is_open_jump = true;
	if (!walker->expects_cases)
		return;

	const uint64_t next = address_after(node) + padding_at(walker->map, address_after(node));
	const struct cell *cell = map_cell(walker->map, next);

	/* A table of distances mentions no address, so a block whose address is known is no case. */
	if (cell && !(cell->flags & CELL_REFERENCED) && !is_cut(walker, node))
		follow(walker, (struct edge){at, next, state, true});
}

/* The first block of a function would have pushed it. */
static bool uses_saved_register(const struct walker *walker, const struct node *node)
{
	const int64_t height = state_height(&node->state);

	return node->instruction.writes & machine_x86_64.callee_saved && height > 8 &&
	       height == state_height(&walker->nodes[0].state);
}

/* Pushes of two registers that a callee must save, straight after each other on entry. */
static bool starts_prologue(const struct walker *walker, const struct node *node)
{
	if (node->previous == NO_NODE || state_height(&node->state) != 16)
		return false;

	const struct instruction *first = &walker->nodes[node->previous].instruction, *second = &node->instruction;

	return first->operation == OP_PUSH && second->operation == OP_PUSH && first->source != second->source &&
	       machine_x86_64.callee_saved >> first->source & machine_x86_64.callee_saved >> second->source & 1;
}

static void visit(struct walker *walker, uint32_t at)
{
	struct node *node = &walker->nodes[at];
	struct state after = node->state;
	const struct instruction *instruction = &node->instruction;

	node->is_pending = node->is_faulty = node->is_open_jump = false;
	node->evidence =
		uses_saved_register(walker, node) || starts_prologue(walker, node) ? EVIDENCE_FITTING : EVIDENCE_NONE;
	state_step(&after, instruction);
	if (instruction->pops_arguments && map_is_v8(walker->map, node->address))
		return;
	if (instruction->flow == FLOW_INVALID || (after.gpr[RSP].kind == VALUE_FRAME && state_height(&after) < 8)) {
		contradict(walker, at, node->doubted);
		return;
	}
	if ((instruction->flow == FLOW_CALL || after.gpr[RBP].kind != VALUE_CALLER_FP) &&
	    map_is_v8(walker->map, node->address))
		return;
	switch (instruction->flow) {
	case FLOW_BRANCH:
		follow_branch(walker, at, &after, true);
		follow_branch(walker, at, &after, false);
		break;
	case FLOW_JUMP:
		if (instruction->is_direct)
			follow(walker, (struct edge){at, (uint64_t)instruction->immediate, &after, false});
		else
			follow_indirect_jump(walker, at, &after);
		break;
	case FLOW_CALL:
		follow_call(walker, at, &after);
		break;
	case FLOW_RETURN:
		if (state_is_unwound(&after))
			prove(walker, at);
		else if (state_height(&after) == 8 ? walker->is_guess : state_rule(&after).kind != RULE_NONE)
			contradict(walker, at, node->doubted);
		break;
	case FLOW_NEXT:
		follow(walker, (struct edge){at, address_after(node), &after, false});
		break;
	default:
		break;
	}
}

/* Runs until no state changes, or until a contradiction. */
static enum evidence explore(struct walker *walker, uint64_t address, const struct state *state)
{
	enum evidence best = EVIDENCE_NONE;

	walker->node_count = walker->pending_count = 0;
	walker->blamed = NO_NODE;
	walker->has_misaligned_call = false;
	enter(walker, (struct edge){NO_NODE, address, state, false}, NO_NODE);
	while (walker->pending_count && walker->blamed == NO_NODE && !walker->is_refuted) {
		walker->is_refuted = --walker->map->budget < 0;
		visit(walker, walker->pending[--walker->pending_count]);
	}
	for (size_t i = 0; i < walker->node_count; i++) {
		if (walker->nodes[i].evidence > best)
			best = walker->nodes[i].evidence;
		if (walker->nodes[i].is_faulty && walker->blamed == NO_NODE)
			walker->is_refuted = true;
	}
	/* Code that never returns, and whose calls would be misaligned if it had been called, starts a fiber. */
	if (walker->has_misaligned_call && best != EVIDENCE_BALANCED && walker->blamed == NO_NODE)
		walker->is_refuted = true;
	return best;
}

static void cut_blamed_edge(struct walker *walker)
{
	const uint64_t address = walker->nodes[walker->blamed].address;

	walker->cuts = reserve(walker->cuts, &walker->cut_capacity, walker->cut_count + 1, sizeof *walker->cuts);
	walker->cuts[walker->cut_count++] = address;
	map_mark(walker->map, address, CELL_CUT);
}

static void keep_node(struct code_map *map, const struct node *node)
{
	const struct instruction *instruction = &node->instruction;
	struct shape shape = {state_rule(&node->state), node->state.gpr[RSP], node->state.fp_slot};

	if (shape.rule.kind >= RULE_REGISTER && node->untouched >> (shape.rule.kind - RULE_REGISTER) & 1)
		shape.rule.flags |= RULE_BASE_UNTOUCHED;
	map_explain(map, node->address, instruction->length, map_shape(map, shape));
	if (map->observe)
		map->observe(map->observer, map_cell(map, node->address), node->address, &node->state);
	if (node->is_open_jump)
		map_mark(map, node->address, CELL_OPEN_JUMP);
	if (instruction->flow == FLOW_CALL)
		map_mark(map, node->address, CELL_CALL);
	if (instruction->flow == FLOW_CALL && instruction->is_direct)
		map_mark(map, (uint64_t)instruction->immediate, CELL_FUNCTION);
	if (instruction->operation == OP_ADDRESS && memory_is_fixed(&instruction->memory))
		map_mark(map, (uint64_t)instruction->memory.displacement, CELL_REFERENCED);
	if (instruction->operation == OP_SET)
		map_mark(map, (uint64_t)instruction->immediate, CELL_MENTIONED);
}

bool walk_from(struct walker *walker, uint64_t address, const struct state *state, enum evidence needed)
{
	enum evidence found;
	size_t allowed_cuts = needed == EVIDENCE_NONE ? MAX_CUTS : MAX_CUTS_UNPROVEN;

	walker->is_guess = needed != EVIDENCE_NONE;
	walker->is_refuted = false;
	walker->met = 0;
	for (;;) {
		found = explore(walker, address, state);
		if (walker->is_refuted || walker->blamed == NO_NODE)
			break;
		if (found == EVIDENCE_BALANCED)
			allowed_cuts = MAX_CUTS;
		if (walker->cut_count == allowed_cuts) {
			walker->is_refuted = true;
			break;
		}
		cut_blamed_edge(walker);
		/* The guess may be what was wrong. */
		needed = walker->is_guess ? EVIDENCE_BALANCED : needed;
	}
	while (walker->cut_count)
		map_cell(walker->map, walker->cuts[--walker->cut_count])->flags &= (uint16_t)~CELL_CUT;
	if (walker->is_refuted || found < needed)
		return false;
	for (size_t i = 0; i < walker->node_count; i++)
		keep_node(walker->map, &walker->nodes[i]);
	return true;
}
