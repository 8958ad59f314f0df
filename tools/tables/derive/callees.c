#include "tables/derive/callees.h"

#include "common/memory.h"
#include "tables/derive/dynamic.h"

#include <fnmatch.h>
#include <stdlib.h>

enum key_kind { KEY_FUNCTION, KEY_SLOT };
enum { MAX_DEPTH = 12, MAX_STEPS = 4096 };

static bool is_noreturn_name(const char *name)
{
	static const char *const patterns[] = {"abort",
					       "exit",
					       "_exit",
					       "_Exit",
					       "quick_exit",
					       "pthread_exit",
					       "thrd_exit",
					       "err",
					       "errx",
					       "verr",
					       "verrx",
					       "longjmp",
					       "_longjmp",
					       "siglongjmp",
					       "__longjmp_chk",
					       "__stack_chk_fail",
					       "__chk_fail",
					       "__assert",
					       "__assert_fail",
					       "__assert_perror_fail",
					       "__libc_start_main",
					       "_Unwind_Resume",
					       "__cxa_throw*",
					       "__cxa_rethrow",
					       "__cxa_bad_cast",
					       "__cxa_bad_typeid",
					       "__cxa_call_unexpected",
					       "_ZSt9terminatev",
					       "_ZSt[0-9][0-9]__throw_*",
					       "_ZSt21__glibcxx_assert_fail*"};

	for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
		if (patterns[i][0] == name[0] && fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

/* A new key is taken to return. */
static size_t place_of(struct callees *callees, uint64_t address, enum key_kind kind, bool *is_new)
{
	const size_t place = index_intern(&callees->index, address, kind, callees->count);

	*is_new = place == callees->count;
	if (*is_new) {
		callees->never_returns = reserve(callees->never_returns, &callees->capacity, place + 1, sizeof(bool));
		callees->never_returns[callees->count++] = false;
	}
	return place;
}

static void read_imports(struct callees *callees, struct section relocations, uint64_t first)
{
	const struct image *file = callees->map->file;
	const struct section symbols = fuw_image_bytes_at(file, dynamic_value(file, DT_SYMTAB));
	const struct section names = dynamic_table(file, DT_STRTAB, DT_STRSZ);
	Elf64_Rela relocation;
	Elf64_Sym symbol;
	bool is_new;

	for (uint64_t i = first; table_entry_at(relocations, i, &relocation, sizeof relocation); i++) {
		const uint64_t type = ELF64_R_TYPE(relocation.r_info);

		if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
		    table_entry_at(symbols, ELF64_R_SYM(relocation.r_info), &symbol, sizeof symbol) &&
		    is_noreturn_name(short_name_at(names, symbol.st_name))) {
			const size_t place = place_of(callees, relocation.r_offset, KEY_SLOT, &is_new);

			callees->never_returns[place] = true;
		}
	}
}

void callees_create(struct callees *callees, struct code_map *map)
{
	*callees = (struct callees){.map = map};
	read_imports(callees, dynamic_table(map->file, DT_JMPREL, DT_PLTRELSZ), 0);
	read_imports(callees, dynamic_table(map->file, DT_RELA, DT_RELASZ), dynamic_value(map->file, DT_RELACOUNT));
}

void callees_free(struct callees *callees)
{
	index_free(&callees->index);
	free(callees->never_returns);
}

static bool target_never_returns(struct callees *callees, const struct instruction *transfer, unsigned depth);

bool blocks_add(struct blocks *blocks, uint64_t start)
{
	for (size_t i = 0; i < blocks->count; i++)
		if (blocks->start[i] == start)
			return true;
	if (blocks->count == MAX_BLOCKS)
		return false;
	blocks->start[blocks->count++] = start;
	return true;
}

static bool function_follows(struct code_map *map, struct section code)
{
	const struct cell *cell =
		map_cell(map, code.address + padding_length(bytes_up_to(map->file, code.address, 64)));

	return cell && cell->flags & CELL_FUNCTION;
}

/* Looks for any way out of the function, in code with CFI too. */
static bool has_no_exit(struct callees *callees, uint64_t function, unsigned depth)
{
	struct code_map *map = callees->map;
	struct blocks blocks = {{function}, 1};
	struct instruction instruction;
	size_t steps = 0;

	for (size_t i = 0; i < blocks.count; i++) {
		for (struct section code = fuw_image_bytes_at(map->file, blocks.start[i]);;) {
			instruction_decode(&instruction, code);
			if (instruction.flow == FLOW_INVALID || instruction.flow == FLOW_RETURN ||
			    ++steps > MAX_STEPS || --map->budget < 0)
				return false;
			code = bytes_after(code, instruction.length);

			const bool jumps = instruction.flow == FLOW_JUMP;

			if ((jumps || instruction.flow == FLOW_BRANCH) &&
			    !(instruction.is_direct ? blocks_add(&blocks, (uint64_t)instruction.immediate)
						    : target_never_returns(callees, &instruction, depth)))
				return false;
			if (jumps || instruction.flow == FLOW_TRAP ||
			    (instruction.flow == FLOW_CALL &&
			     (function_follows(map, code) || target_never_returns(callees, &instruction, depth))))
				break;
		}
	}
	return true;
}

static bool target_never_returns(struct callees *callees, const struct instruction *transfer, unsigned depth)
{
	bool is_new;

	if (!transfer->is_direct) {
		if (!memory_is_fixed(&transfer->memory))
			return false;

		const size_t slot = place_of(callees, (uint64_t)transfer->memory.displacement, KEY_SLOT, &is_new);

		return callees->never_returns[slot];
	}
	if (depth == MAX_DEPTH)
		return false;

	const size_t place = place_of(callees, (uint64_t)transfer->immediate, KEY_FUNCTION, &is_new);

	if (is_new && has_no_exit(callees, (uint64_t)transfer->immediate, depth + 1))
		callees->never_returns[place] = true;
	return callees->never_returns[place];
}

bool call_never_returns(struct callees *callees, const struct instruction *call)
{
	return target_never_returns(callees, call, 0);
}
