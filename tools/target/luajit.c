#include "target/luajit.h"

#include "core/arch/code.h"
#include "target/state.h"

#include <string.h>

/* The interpreter's frame has 80 or 96 bytes. A trace spills at most 256 slots of 4 bytes. */
enum { SMALLEST_FRAME = 80, LARGEST_FRAME = 96, SEARCH_REACH = 1280 };

/* One FDE describes all of the interpreter's assembly by that frame, even at an entry point. No other code does so. */
static bool is_in_interpreter(const struct module_file *file, uint64_t address)
{
	struct cfi_function function;
	struct cfi_row row;
	struct cfi cfi;

	return file && module_file_is_intact(file) && fuw_image_cfi(&file->image, &cfi) &&
	       fuw_cfi_function_at(&cfi, address, &function) == CFI_OK && function.personality &&
	       fuw_cfi_row_at(&cfi, function.start, &row) == CFI_OK && !row.cfa_is_expression &&
	       row.cfa_register == FUW_X86_64_RSP && row.cfa_offset >= SMALLEST_FRAME &&
	       row.cfa_offset <= LARGEST_FRAME;
}

/* Whether the address follows a call of one of the interpreter's entry points, which all push rbp first. */
static bool follows_entry(struct target *target, uint64_t address)
{
	uint64_t bias, before;
	const struct module_file *file = target_module_at(target, address - 1, &bias);

	if (!file || !module_file_is_intact(file))
		return false;

	const struct section call = fuw_image_bytes_at(&file->image, address - bias - sizeof before);

	if (call.size < sizeof before)
		return false;
	memcpy(&before, call.data, sizeof before);

	const uint64_t entry = x86_64_call_target(address - bias, before);
	const struct section code = fuw_image_bytes_at(&file->image, entry);

	return x86_64_transfer(before) == TRANSFER_DIRECT_CALL && code.size > 4 &&
	       (code.data[0] == 0x55 || code.data[4] == 0x55 /* after endbr64 */) && is_in_interpreter(file, entry);
}

static bool read_stack(const struct fuw_snapshot *snapshot, uint64_t address, uint64_t words[2])
{
	const uint64_t skipped = address - snapshot->stack_address;
	const size_t size = 2 * sizeof *words;

	if (snapshot->stack && snapshot->stack_size >= size && skipped <= snapshot->stack_size - size)
		return memcpy(words, (const uint8_t *)snapshot->stack + skipped, size);
	return snapshot->read && snapshot->read(snapshot->read_arg, address, words, size) == size;
}

static bool is_whole(const struct fuw_trace *trace)
{
	return trace->stop == FUW_STOP_COMPLETE || trace->stop == FUW_STOP_FULL;
}

/* Stores the callers after the trace's frames, if they are whole. */
static bool add_callers(struct target *target, const struct fuw_snapshot *caller, struct fuw_trace *trace)
{
	struct fuw_trace rest = {.size = sizeof rest,
				 .pcs = trace->pcs + trace->count,
				 .sps = trace->sps ? trace->sps + trace->count : NULL,
				 .flags = trace->flags + trace->count,
				 .max = trace->max - trace->count};

	if (fuw_unwinder_walk(target->unwinder, caller, &rest) != 0 || !rest.count || !is_whole(&rest))
		return false;
	rest.flags[0] |= FUW_FRAME_FALLBACK;
	trace->count += rest.count;
	trace->stop = rest.stop;
	return true;
}

void luajit_resume_walk(struct target *target, const struct fuw_snapshot *snapshot, struct fuw_trace *trace)
{
	struct fuw_snapshot caller = *snapshot;
	uint64_t bias = 0, record[2];
	struct last_frame last;

	if (!trace->flags || trace->options || !find_last_frame(target, snapshot, trace, &last))
		return;

	/* Traces also call subroutines of the interpreter, for which its FDE is wrong. */
	const struct module_file *file = target_module_at(target, last.inside, &bias);

	if (!is_generated(target, last.inside) && !is_in_interpreter(file, last.inside - bias))
		return;
	caller.known = 1U << FUW_X86_64_RSP | 1U << FUW_X86_64_RBP;
	caller.pc_is_return_address = true;
	for (uint64_t cfa = (last.sp + SMALLEST_FRAME + 15) & ~UINT64_C(15);
	     cfa - last.sp <= SEARCH_REACH && read_stack(snapshot, cfa - sizeof record, record); cfa += 16) {
		caller.registers[FUW_X86_64_RSP] = cfa;
		caller.registers[FUW_X86_64_RBP] = record[0];
		caller.pc = record[1];
		if (follows_entry(target, caller.pc) && add_callers(target, &caller, trace))
			return;
	}
}
