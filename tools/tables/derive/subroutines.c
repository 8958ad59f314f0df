#include "tables/derive/subroutines.h"

#include "common/memory.h"
#include "tables/derive/callees.h"

#include <stdlib.h>

enum { MAX_STEPS = 16384 };

/* A callee is one more block, so this needs no recursion. */
static uint16_t find_untouched(struct code_map *map, uint64_t entry)
{
	struct blocks blocks = {{entry}, 1};
	struct instruction instruction;
	uint16_t written = 0;
	bool returns = false;

	for (size_t i = 0, steps = 0; i < blocks.count; i++) {
		for (uint64_t at = blocks.start[i];;) {
			instruction_decode(&instruction, map_code(map, at));
			if (instruction.flow == FLOW_INVALID || instruction.flow == FLOW_TRAP ||
			    instruction.operation == OP_SYSCALL || ++steps > MAX_STEPS || --map->budget < 0)
				return 0;
			written |= instruction.writes;
			returns |= instruction.flow == FLOW_RETURN;
			if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_RETURN &&
			    !(instruction.is_direct && blocks_add(&blocks, (uint64_t)instruction.immediate)))
				return 0;
			if (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_JUMP)
				break;
			at += instruction.length;
		}
	}
	/* A call gives rsp back, and this keeps the result from being 0. */
	return returns ? (uint16_t)(~written | 1U << RSP) : 0;
}

uint16_t untouched_by_call(struct subroutines *subroutines, const struct instruction *call)
{
	const uint64_t entry = (uint64_t)call->immediate;

	if (!call->is_direct || !map_cell(subroutines->map, entry))
		return 0;

	const size_t place = index_intern(&subroutines->index, entry, 0, subroutines->count);

	if (place == subroutines->count) {
		subroutines->untouched = reserve(subroutines->untouched, &subroutines->capacity, place + 1,
						 sizeof *subroutines->untouched);
		subroutines->untouched[subroutines->count++] = find_untouched(subroutines->map, entry);
	}
	return subroutines->untouched[place];
}

void subroutines_free(struct subroutines *subroutines)
{
	index_free(&subroutines->index);
	free(subroutines->untouched);
}
