/* Walks a target's stacks, and gives its unwinder what a walk lacks. */
#include "target/state.h"

#include "core/base/sleep.h"
#include "target/frame_size.h"
#include "target/luajit.h"
#include "target/registers.h"

/* The first few times, the mappings are read again whatever that costs. */
enum { FREE_REREADS = 8, MOST_RENEWALS = 4 };

static void share(struct target *target, struct placed_module *placement)
{
	const struct fuw_unwinder *from = module_file_unwinder(placement->file);
	const struct fuw_code_range blank = {.size = sizeof blank, .start = placement->start, .end = placement->end};

	if (fuw_unwinder_share(target->unwinder, placement->start, placement->end, from,
			       placement->start - placement->bias) != 0)
		fuw_unwinder_add_code(target->unwinder, &blank);
	placement->is_shared = true;
	placement->has_table = placement->file->has_taken_table;
}

static bool load_module(void *arg, uint64_t address)
{
	struct target *target = arg;
	struct placed_module *placement = placement_at(target, address);

	if (placement)
		share(target, placement);
	if (placement || !is_generated(target, address))
		return false;
	generated_give_rules(target, address);
	return true;
}

/* True if a module has a new table. */
static bool take_tables(struct target *target)
{
	const uint32_t served = target->catalog->tables_served;
	bool has_any = false;

	for (size_t i = 0; served != target->tables_served && i < target->placements.count; i++) {
		struct placed_module *placement = &target->placements.at[i];

		if (!placement->is_shared)
			continue;
		module_file_unwinder(placement->file);
		if (placement->has_table != placement->file->has_taken_table) {
			share(target, placement);
			has_any = true;
		}
	}
	target->tables_served = served;
	return has_any;
}

struct code_reader {
	struct target *target;
	uint64_t sp;
};

/* The thread runs again, so of all its memory only code can be trusted. A stack can be executable too. */
static size_t read_code(void *arg, uint64_t address, void *buffer, size_t size)
{
	const struct code_reader *reader = arg;
	const struct mapping *mapping = mappings_find(&reader->target->mappings, address);

	if (!mapping || !mapping->is_code || (reader->sp >= mapping->start && reader->sp < mapping->end))
		return 0;
	return generated_read(reader->target, address, buffer, size);
}

static uint64_t frame_address(const struct fuw_trace *trace, size_t frame)
{
	return address_inside(trace->pcs[frame], trace->flags ? trace->flags[frame] : 0);
}

static bool is_interrupted(const struct fuw_trace *trace, size_t frame)
{
	return trace->flags && trace->flags[frame] & FUW_FRAME_INTERRUPTED;
}

/* FRAME_SIZE_UNKNOWN unless the frame is found by rbp. The addresses are link-time ones. */
static uint32_t measure_frame(const struct module_file *file, uint64_t inside, uint64_t pc)
{
	struct cfi_function function;
	struct cfi_row row;
	struct cfi cfi;

	if (!module_file_is_intact(file) || !fuw_image_cfi(&file->image, &cfi) ||
	    fuw_cfi_function_at(&cfi, inside, &function) != CFI_OK || fuw_cfi_row_at(&cfi, inside, &row) != CFI_OK ||
	    row.cfa_is_expression || row.cfa_register != FUW_X86_64_RBP)
		return FRAME_SIZE_UNKNOWN;

	const struct section code = fuw_image_bytes_at(&file->image, function.start);

	return pc - function.start <= code.size ? measure_frame_up_to(code.data, pc - function.start)
						: FRAME_SIZE_UNKNOWN;
}

static uint32_t frame_size_at(struct module_file *file, uint64_t inside, uint64_t pc)
{
	const size_t known = file->frame_sizes.count;

	/* The first key only marks the address as seen; the second holds the answer. */
	index_intern(&file->frame_sizes, pc, 0, 0);
	return index_intern(&file->frame_sizes, pc, 1,
			    file->frame_sizes.count > known ? measure_frame(file, inside, pc) : FRAME_SIZE_UNKNOWN);
}

bool find_last_frame(struct target *target, const struct fuw_snapshot *snapshot, const struct fuw_trace *trace,
		     struct last_frame *frame)
{
	void *pc;
	uintptr_t sp;
	uint8_t flags;
	struct fuw_trace last = {.size = sizeof last,
				 .pcs = &pc,
				 .sps = &sp,
				 .flags = &flags,
				 .max = 1,
				 .skip = trace->skip + trace->count - 1,
				 .context = trace->context};

	if (fuw_unwinder_walk(target->unwinder, snapshot, &last) != 0 || !last.count)
		return false;
	*frame = (struct last_frame){(uintptr_t)pc, address_inside(pc, flags), sp};
	return true;
}

/*
 * The kernel does not show a blocked thread's rbp. If the walk stopped for lack of it, no frame so far has changed
 * it, so the last frame's size tells what it is. The walker then checks the return address that it leads to.
 */
static bool work_out_frame_pointer(struct target *target, struct fuw_snapshot *snapshot, const struct fuw_trace *trace)
{
	struct last_frame last;
	uint64_t bias;

	if (!find_last_frame(target, snapshot, trace, &last))
		return false;

	struct module_file *file = target_module_at(target, last.inside, &bias);
	const uint32_t size = file ? frame_size_at(file, last.inside - bias, last.pc - bias) : FRAME_SIZE_UNKNOWN;

	snapshot->registers[FUW_X86_64_RBP] = last.sp + size;
	snapshot->known |= 1U << FUW_X86_64_RBP;
	return size != FRAME_SIZE_UNKNOWN;
}

static bool is_cut_off(const struct fuw_trace *trace)
{
	return trace->count && trace->stop != FUW_STOP_COMPLETE && trace->stop != FUW_STOP_FULL;
}

/* The unwinder does not ask about code that it has rules for, though other code may have taken its place. */
static bool renew_generated(struct target *target, const struct fuw_trace *trace)
{
	bool has_changed = false;

	for (size_t i = 0; target->generated.ranges.count && i < trace->count; i++) {
		if (!is_generated(target, frame_address(trace, i)))
			continue;
		has_changed |= generated_give_rules(target, frame_address(trace, i));
		if (is_interrupted(trace, i))
			has_changed |= generated_refine_rules(target, frame_address(trace, i));
	}
	return has_changed;
}

/* For a walk that was cut off. As in the walker's own proof, a copy of the stack that ends too soon is excused. */
static void take_back_unproven(struct target *target, struct fuw_trace *trace)
{
	for (size_t i = 0; trace->stop != FUW_STOP_UNREADABLE && i < trace->count; i++) {
		if (is_interrupted(trace, i) && generated_needs_proof(target, frame_address(trace, i))) {
			trace->count = i + 1;
			trace->stop = FUW_STOP_UNKNOWN_CODE;
		}
	}
}

static bool went_astray(const struct fuw_trace *trace)
{
	return trace->stop == FUW_STOP_BAD_STACK || trace->stop == FUW_STOP_BAD_RULE;
}

void target_walk(struct target *target, const struct fuw_snapshot *given, struct fuw_trace *trace)
{
	const uint16_t machine = target->catalog->config.elf_machine;
	struct code_reader reader = {target, snapshot_sp(given, machine)};
	struct fuw_snapshot snapshot = *given;

	if (!target->unwinder) {
		target->unwinder = unwinder_for(machine);
		fuw_unwinder_set_loader(target->unwinder, load_module, target);
	}
	if (!snapshot.read && (target->is_process || target->read)) {
		snapshot.read = read_code;
		snapshot.read_arg = &reader;
	}
	take_tables(target);
	trace->count = 0;
	trace->stop = FUW_STOP_UNREADABLE;
	fuw_unwinder_walk(target->unwinder, &snapshot, trace);
	for (int i = 0; i < MOST_RENEWALS && (renew_generated(target, trace) ||
					      (went_astray(trace) && generated_refuse_derived(target, trace)));
	     i++)
		fuw_unwinder_walk(target->unwinder, &snapshot, trace);
	if (is_cut_off(trace) && machine == EM_X86_64 && !trace->context && !(snapshot.known >> FUW_X86_64_RBP & 1) &&
	    work_out_frame_pointer(target, &snapshot, trace))
		fuw_unwinder_walk(target->unwinder, &snapshot, trace);
	if (is_cut_off(trace) && machine == EM_X86_64) {
		take_back_unproven(target, trace);
		luajit_resume_walk(target, &snapshot, trace);
	}
}

/* A library may have been loaded since the mappings were read. */
static bool reread_mappings(struct target *target, const struct fuw_trace *trace)
{
	if (!target->next_reread_ns)
		return false;
	for (size_t i = 0; i < trace->count; i++) {
		const struct mapping *mapping = target_mapping_at(target, (uintptr_t)trace->pcs[i]);

		if (mapping && mapping->is_code)
			continue;
		if (target->reread_count >= FREE_REREADS && monotonic_ns() < target->next_reread_ns)
			return false;
		target->reread_count++;
		mapping = target_read_mappings(target) ? target_mapping_at(target, (uintptr_t)trace->pcs[i]) : NULL;
		return mapping && mapping->is_code;
	}
	return false;
}

/* Asks for the table of the module at an address, if that has no rule there. */
static void seek_table(struct target *target, uint64_t address, enum patience patience)
{
	const struct placed_module *placement = placement_at(target, address);
	struct module_file *file = placement ? placement->file : NULL;
	struct cfi_function function;
	struct cfi cfi;

	if (!file || file->has_own_table || file->progress == TABLE_SERVED || !module_file_is_intact(file) ||
	    (fuw_image_cfi(&file->image, &cfi) &&
	     fuw_cfi_function_at(&cfi, address - placement->bias, &function) == CFI_OK))
		return;
	if (patience == WAIT_FOR_TABLE)
		module_file_await_table(file);
	else
		module_file_request_table(file);
}

bool target_find_rules(struct target *target, const struct fuw_trace *trace, enum patience patience)
{
	if (is_cut_off(trace) && reread_mappings(target, trace))
		return true;
	for (size_t i = 0; i < trace->count; i++)
		if (i + 1 < trace->count ? trace->flags[i + 1] & FUW_FRAME_FALLBACK : is_cut_off(trace))
			seek_table(target, frame_address(trace, i), patience);
	return take_tables(target);
}
