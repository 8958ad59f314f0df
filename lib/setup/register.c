/* Registers the host's stacks and generated code. A capture may still be reading what is removed, so it is recycled. */
#include "setup/register.h"

#include "core/base/sized.h"
#include "self/space/space.h"
#include "setup/setup.h"

#include <errno.h>
#include <string.h>

enum { SMALLEST_COPY_BITS = 6, LARGEST_EH_FRAME = 1 << 30 };

/* A range, with a list of its own for when it is free: captures may still follow range.next. */
struct stack_record {
	struct range range;
	struct stack_record *next_free;
};

static struct stack_record *free_stacks;
static struct code_record *free_code[64]; /* by copy_bits */

static bool is_range(const void *start, size_t length)
{
	return length && (uintptr_t)start + length > (uintptr_t)start;
}

int fuw_stack_register(const void *start, size_t length)
{
	if (!is_range(start, length))
		return -EINVAL;
	fuw_setup_lock();
	if (!free_stacks)
		free_stacks = fuw_keep(sizeof *free_stacks);

	struct stack_record *const record = free_stacks;
	const int result =
		record ? fuw_ranges_add(&fuw_stack_ranges, &record->range, (uintptr_t)start, (uintptr_t)start + length)
		       : -ENOMEM;

	if (!result)
		free_stacks = record->next_free;
	fuw_setup_unlock();
	return result;
}

int fuw_stack_unregister(const void *start)
{
	fuw_setup_lock();

	struct stack_record *const record =
		(struct stack_record *)fuw_ranges_remove(&fuw_stack_ranges, (uintptr_t)start);

	if (record) {
		record->next_free = free_stacks;
		free_stacks = record;
	}
	fuw_setup_unlock();
	return record ? 0 : -ENOENT;
}

struct code_record *fuw_take_code_record(size_t copy_size)
{
	uint32_t bits = copy_size ? SMALLEST_COPY_BITS : 0;

	while (copy_size > (size_t)1 << bits)
		bits++;
	if (!free_code[bits])
		free_code[bits] = fuw_keep(sizeof(struct code_record));

	struct code_record *const record = free_code[bits];

	if (!record)
		return NULL;
	record->copy_bits = bits;
	if (copy_size && !record->copy)
		record->copy = fuw_keep((size_t)1 << bits);
	if (copy_size && !record->copy)
		return NULL;
	free_code[bits] = record->next;
	record->is_announced = false;
	memset(record->code.name, 0, sizeof record->code.name);
	return record;
}

void fuw_give_back_code_record(struct code_record *record)
{
	record->next = free_code[record->copy_bits];
	free_code[record->copy_bits] = record;
}

static bool lies_in_module_code(uint64_t address)
{
	struct prober prober = {0};
	struct module scratch;
	struct code code;
	const struct module *const module = fuw_module_at(address, &prober, &scratch);

	return module && fuw_module_code(module, address, &code);
}

int fuw_publish_code_record(struct code_record *record, uint64_t start, uint64_t end)
{
	if (lies_in_module_code(start))
		atomic_store_explicit(&fuw_code_overlays_modules, true, memory_order_relaxed);
	return fuw_ranges_add(&fuw_code_ranges, &record->code.range, start, end);
}

/* A JIT may tell both libgcc and us of its code. What it tells us counts. */
static void displace_announced(uint64_t start, uint64_t end)
{
	struct code_record *record;

	while ((record = (struct code_record *)fuw_ranges_overlapping(&fuw_code_ranges, start, end)) &&
	       record->is_announced) {
		fuw_ranges_remove(&fuw_code_ranges, record->code.range.start);
		record->is_announced = false;
	}
}

static int add_code(const struct fuw_code *code, struct cfi cfi, size_t fde_count)
{
	const size_t index_size = fde_count * sizeof(struct cfi_index_entry);
	struct code_record *const record = fuw_take_code_record(index_size + cfi.frames.size);
	const uint64_t start = (uintptr_t)code->start;

	if (!record)
		return -ENOMEM;
	if (cfi.frames.size) {
		cfi.frames.data = memcpy(record->copy + index_size, cfi.frames.data, cfi.frames.size);
		fuw_cfi_build_index(&cfi, (struct cfi_index_entry *)(void *)record->copy, fde_count);
	}
	record->code.cfi = cfi;
	if (code->name)
		memcpy(record->code.name, code->name, strnlen(code->name, sizeof record->code.name - 1));
	displace_announced(start, start + code->length);

	const int result = fuw_publish_code_record(record, start, start + code->length);

	if (result)
		fuw_give_back_code_record(record);
	return result;
}

int fuw_code_register(const struct fuw_code *code)
{
	if (!code || !struct_is_understood(code, code->size, sizeof *code) || !is_range(code->start, code->length) ||
	    !code->eh_frame != !code->eh_frame_size || code->eh_frame_size > LARGEST_EH_FRAME)
		return -EINVAL;

	struct cfi cfi = {.frames = {code->eh_frame, code->eh_frame_size, (uintptr_t)code->eh_frame},
			  .elf_machine = host_machine()->elf_machine};
	const size_t fde_count = code->eh_frame ? fuw_cfi_build_index(&cfi, NULL, 0) : 0;

	if (code->eh_frame && !fde_count)
		return -EINVAL;
	fuw_setup_lock();

	const int result = add_code(code, cfi, fde_count);

	fuw_setup_unlock();
	return result;
}

int fuw_code_unregister(const void *start)
{
	struct code_record *record = NULL;
	struct range_view view;

	fuw_setup_lock();
	if (fuw_ranges_find(&fuw_code_ranges, (uintptr_t)start, &view) &&
	    !((const struct code_record *)view.range)->is_announced)
		record = (struct code_record *)fuw_ranges_remove(&fuw_code_ranges, (uintptr_t)start);
	if (record)
		fuw_give_back_code_record(record);
	fuw_setup_unlock();
	return record ? 0 : -ENOENT;
}
