#include "sources/perf/decode.h"

#include "core/arch/host.h"
#include "sources/perf/fields.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Older kernel headers lack these. */
enum { BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19, MISC_MMAP_BUILD_ID = 1 << 14, MMAP_BUILD_ID_SIZE = 20 };

enum { WORD = sizeof(uint64_t), NO_REGISTER = -1, PC_REGISTER = -2, VECTOR_GRANULES = -3 };

enum {
	SAMPLE_ID_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
			   PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER
};

uint32_t decoder_add_layout(struct perf_decoder *decoder, const struct perf_event_attr *attributes, bool tells_waits)
{
	APPEND(decoder->layouts,
	       (struct record_layout){attributes->sample_type, attributes->read_format, attributes->branch_sample_type,
				      attributes->sample_regs_user, attributes->sample_id_all, tells_waits});
	return (uint32_t)decoder->layouts.count - 1;
}

void decoder_add_id(struct perf_decoder *decoder, uint64_t id, uint32_t layout)
{
	index_intern(&decoder->id_index, id, 0, layout);
}

void decoder_free(struct perf_decoder *decoder)
{
	free(decoder->layouts.at);
	index_free(&decoder->id_index);
}

uint64_t perf_user_registers(void)
{
	return host_machine()->elf_machine == EM_X86_64 ? 0xff01ff : (UINT64_C(1) << 33) - 1;
}

/* The DWARF number for a bit of sample_regs_user. See the kernel's asm/perf_regs.h. */
static int register_for(int bit)
{
	static const int8_t x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, PC_REGISTER};

	if (host_machine()->elf_machine == EM_AARCH64)
		return bit < 32 ? bit : bit == 32 ? PC_REGISTER : bit == 46 ? VECTOR_GRANULES : NO_REGISTER;
	return bit < (int)sizeof x86_64 ? x86_64[bit] : bit >= 16 && bit < 24 ? bit - 8 : NO_REGISTER;
}

static size_t bit_count(uint64_t bits)
{
	return (size_t)__builtin_popcountll(bits);
}

/* perf sees to it that all events of a file have the id in one place. Records that it makes up have the id 0. */
static uint64_t id_of(const struct record_layout *first, struct fields fields, bool is_sample)
{
	const uint64_t type = first->sample_type;
	size_t position = 0;

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || (!is_sample && !first->has_sample_id))
		return 0;
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		position = bit_count(type &
				     (is_sample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
						: PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	fields_skip(&fields, is_sample ? position * WORD : fields.left - (position + 1) * WORD, 1);
	return fields_u64(&fields);
}

static void read_ids(struct fields *fields, pid_t *pid, pid_t *tid)
{
	*pid = (pid_t)fields_u32(fields);
	*tid = (pid_t)fields_u32(fields);
}

/* Takes the thread and the time off the end of a record that is no sample. */
static void read_sample_id(const struct record_layout *layout, struct fields *fields, struct event *event)
{
	const size_t size = layout->has_sample_id ? WORD * bit_count(layout->sample_type & SAMPLE_ID_FIELDS) : 0;

	if (!size || size > fields->left)
		return;
	fields->left -= size;

	struct fields id = {fields->at + fields->left, size, false};

	if (layout->sample_type & PERF_SAMPLE_TID)
		read_ids(&id, &event->pid, &event->tid);
	if (layout->sample_type & PERF_SAMPLE_TIME)
		event->time_ns = fields_u64(&id);
}

static void skip_counts(uint64_t format, struct fields *fields)
{
	const uint64_t count = format & PERF_FORMAT_GROUP ? fields_u64(fields) : 1;

	fields_skip(fields, bit_count(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
		    WORD);
	fields_skip(fields, count, WORD * (1 + bit_count(format & (PERF_FORMAT_ID | FORMAT_LOST))));
}

static void skip_branches(uint64_t type, struct fields *fields)
{
	const uint64_t count = fields_u64(fields);

	fields_skip(fields, !!(type & BRANCH_HW_INDEX), WORD);
	fields_skip(fields, count, WORD * (type & BRANCH_COUNTERS ? 4 : 3));
}

/* Marks divide a call chain into the kernel's part, the user's, and those of guests. */
static void read_call_chain(struct fields *fields, struct event_stack *stack)
{
	const uint64_t count = fields_u64(fields);
	const struct address_chain all = {fields_skip(fields, count, WORD), count};
	struct address_chain *part = NULL;

	for (size_t i = 0; !fields->is_overrun && i < all.count; i++) {
		const uint64_t address = chain_address(all, i);

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			part = address == (uint64_t)PERF_CONTEXT_KERNEL ? &stack->kernel
			       : address == (uint64_t)PERF_CONTEXT_USER ? &stack->chain
									: NULL;
			if (part)
				*part = (struct address_chain){all.words + (i + 1) * WORD, 0};
		} else if (part && address) {
			part->count++;
		} else {
			part = NULL;
		}
	}
}

/* False unless they are a 64-bit program's, with its pc and stack pointer. */
static bool read_registers(uint64_t mask, struct fields *fields, struct fuw_snapshot *copy)
{
	const uint64_t abi = fields_u64(fields);
	bool has_pc = false;

	for (; abi != PERF_SAMPLE_REGS_ABI_NONE && mask; mask &= mask - 1) {
		const int number = register_for(__builtin_ctzll(mask));
		const uint64_t value = fields_u64(fields);

		if (number >= 0) {
			copy->registers[number] = value;
			copy->known |= 1U << number;
		} else if (number == PC_REGISTER) {
			copy->pc = value;
			has_pc = true;
		} else if (number == VECTOR_GRANULES) {
			copy->vector_bytes = value * WORD;
		}
	}
	return abi == PERF_SAMPLE_REGS_ABI_64 && has_pc && copy->known >> host_machine()->sp & 1;
}

static void read_stack_copy(struct fields *fields, struct fuw_snapshot *copy)
{
	const uint64_t room = fields_u64(fields);

	copy->stack = fields_skip(fields, room, 1);
	copy->stack_size = room ? fields_u64(fields) : 0;
	copy->stack_address = copy->registers[host_machine()->sp];
	fields->is_overrun |= copy->stack_size > room;
}

static void read_stack(const struct record_layout *layout, struct fields *fields, struct event_stack *stack)
{
	const uint64_t type = layout->sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN)
		read_call_chain(fields, stack);
	if (type & PERF_SAMPLE_RAW)
		fields_skip(fields, fields_u32(fields), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(layout->branch_sample_type, fields);

	const bool has_registers =
		type & PERF_SAMPLE_REGS_USER && read_registers(layout->user_registers, fields, &stack->copy);

	if (has_registers && type & PERF_SAMPLE_STACK_USER) {
		stack->form = STACK_COPY;
		stack->copy.size = sizeof stack->copy;
		read_stack_copy(fields, &stack->copy);
	}
}

static void read_sample(const struct record_layout *layout, uint16_t misc, struct fields *fields, struct event *event)
{
	const uint64_t type = layout->sample_type;
	struct event_stack *stack = &event->stack;

	event->kind = layout->tells_waits ? EVENT_WAIT : EVENT_SAMPLE;
	event->weight = 1;
	*stack = (struct event_stack){.in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER};
	fields_skip(fields, !!(type & PERF_SAMPLE_IDENTIFIER), WORD);

	const size_t ip_count = !!(type & PERF_SAMPLE_IP);
	const struct address_chain ip = {fields_skip(fields, ip_count, WORD), ip_count};

	if (type & PERF_SAMPLE_TID)
		read_ids(fields, &event->pid, &event->tid);
	if (type & PERF_SAMPLE_TIME)
		event->time_ns = fields_u64(fields);
	fields_skip(fields,
		    bit_count(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				      PERF_SAMPLE_PERIOD)),
		    WORD);
	if (type & PERF_SAMPLE_READ)
		skip_counts(layout->read_format, fields);
	read_stack(layout, fields, stack);

	struct address_chain *innermost = stack->in_kernel ? &stack->kernel : &stack->chain;

	if (!innermost->count)
		*innermost = ip;
	if (stack->form == STACK_NONE && stack->chain.count)
		stack->form = STACK_CHAIN;
}

static void read_mapping(const struct perf_event_header *header, struct fields *fields, struct event *event)
{
	struct mapping *mapping = &event->mapping;

	read_ids(fields, &event->pid, &event->tid);
	*mapping =
		(struct mapping){.start = fields_u64(fields), .is_code = !(header->misc & PERF_RECORD_MISC_MMAP_DATA)};
	mapping->end = mapping->start + fields_u64(fields);
	mapping->offset = fields_u64(fields);
	if (header->type == PERF_RECORD_MMAP2) {
		if (header->misc & MISC_MMAP_BUILD_ID) {
			const uint8_t size = (uint8_t)fields_u32(fields);

			mapping->build_id_size = size <= MMAP_BUILD_ID_SIZE ? size : 0;
			fields_copy(fields, mapping->build_id, MMAP_BUILD_ID_SIZE);
		} else {
			fields_skip(fields, 1, WORD);
			mapping->inode = fields_u64(fields);
			fields_skip(fields, 1, WORD);
		}
		fields_skip(fields, 1, WORD);
	}
	mapping->path = fields_text(fields);
	if (mapping->start < mapping->end || event->pid == -1)
		event->kind = EVENT_MAP;
}

static void read_fork(const struct perf_event_header *header, struct fields *fields, struct event *event)
{
	read_ids(fields, &event->pid, &event->parent_pid);
	read_ids(fields, &event->tid, &event->parent_tid);
	event->kind = header->type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
	/* perf made this one up for a process that was running, whose mappings follow. */
	if (header->misc & PERF_RECORD_MISC_FORK_EXEC && event->pid == event->tid)
		event->parent_pid = event->pid;
}

static void read_other(const struct record_layout *layout, const struct perf_event_header *header,
		       struct fields *fields, struct event *event)
{
	read_sample_id(layout, fields, event);
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_mapping(header, fields, event);
		break;
	case PERF_RECORD_COMM:
		read_ids(fields, &event->pid, &event->tid);
		event->name = fields_text(fields);
		event->kind = header->misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_NAME;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		read_fork(header, fields, event);
		break;
	case PERF_RECORD_LOST:
		fields_skip(fields, 1, WORD);
		event->weight = fields_u64(fields);
		event->kind = EVENT_LOST;
		break;
	case PERF_RECORD_SWITCH:
		if (layout->tells_waits && !(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
			event->kind = EVENT_RUN;
		break;
	default:
		break;
	}
}

bool decode_record(struct perf_decoder *decoder, const uint8_t *record, struct event *event)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof header);
	memset(event, 0, offsetof(struct event, stack));
	if (!decoder->layouts.count)
		return false;

	struct fields fields = {record + sizeof header, header.size - sizeof header, false};
	const bool is_sample = header.type == PERF_RECORD_SAMPLE;
	const struct record_layout *layout = decoder->layouts.at;

	event->origin = id_of(layout, fields, is_sample);
	if (decoder->layouts.count > 1)
		layout += index_intern(&decoder->id_index, event->origin, 0, 0);
	if (is_sample)
		read_sample(layout, header.misc, &fields, event);
	else
		read_other(layout, &header, &fields, event);
	return !fields.is_overrun;
}
