/* A jitdump, as Linux's tools/perf/Documentation/jitdump-specification.txt has it. No library offers a reader. */
#include "symbols/jit_formats.h"

#include <errno.h>

enum { HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, FLAG_MACHINE_CLOCK = 1 };
enum { RECORD_LOAD = 0, RECORD_MOVE = 1, RECORD_LINES = 2, RECORD_UNWINDING = 4 };

#define MAGIC "DTiJ"
#define SWAPPED_MAGIC "JiTD"

bool fuw_is_jitdump(struct bytes start)
{
	const size_t size = fuw_bytes_up_to(start, 4).size;

	return !size || memcmp(start.data, MAGIC, size) == 0 || memcmp(start.data, SWAPPED_MAGIC, size) == 0;
}

static int keep(struct jit_history *history, struct cursor bytes, struct bytes *copy)
{
	const uint8_t *data = fuw_history_keep(history, (struct bytes){bytes.at, cursor_left(&bytes)});

	*copy = (struct bytes){data, data ? cursor_left(&bytes) : 0};
	return data ? 0 : -ENOMEM;
}

static int add(struct jit_history *history, struct jit_code *code)
{
	if (!fuw_is_sane_code(code))
		return 0;
	/* perf lays the unwind data out after the code, and so runtimes count from there. */
	code->eh_frame_address = code->start + ((code->size + 7) & ~UINT64_C(7));
	return fuw_history_add(history, code) ? 0 : -ENOMEM;
}

static int read_load(struct jitdump_reader *reader, struct cursor record, uint64_t time, struct jit_history *history)
{
	struct jit_code code = {.time = time, .eh_frame = reader->eh_frame};
	struct bytes copy;

	cursor_take(&record, 16); /* the process, the thread, and an address that perf does not use either */
	code.start = code.first_start = cursor_unsigned(&record, 8);
	code.size = cursor_unsigned(&record, 8);
	cursor_take(&record, 8); /* its number */
	if (keep(history, record, &copy) != 0)
		return -ENOMEM;
	record = cursor_at(copy, 0);
	code.name = cursor_string(&record);
	if (record.failed)
		return -ENOEXEC;
	if (code.size <= cursor_left(&record))
		code.instructions = (struct bytes){record.end - code.size, code.size};
	if (reader->lines_start == code.start)
		code.lines = reader->lines;

	const int status = add(history, &code);

	if (status == 0)
		reader->eh_frame = reader->lines = (struct bytes){0};
	return status;
}

static int read_move(struct cursor record, uint64_t time, struct jit_history *history)
{
	cursor_take(&record, 16);

	const uint64_t from = cursor_unsigned(&record, 8), to = cursor_unsigned(&record, 8);
	const struct jit_code *old = fuw_history_find(history, from, JIT_LATEST);

	if (record.failed || !old || old->start != from)
		return record.failed ? -ENOEXEC : 0;

	struct jit_code code = *old;

	code.start = to;
	code.time = time;
	return add(history, &code);
}

/* The specification puts .eh_frame_hdr first, but perf and all runtimes put it last. */
static int read_unwinding(struct jitdump_reader *reader, struct cursor record, struct jit_history *history)
{
	const uint64_t size = cursor_unsigned(&record, 8), index_size = cursor_unsigned(&record, 8);

	cursor_take(&record, 8); /* how much of it is mapped */
	if (record.failed || index_size > size || size > cursor_left(&record))
		return -ENOEXEC;
	return keep(history, cursor_take(&record, size - index_size), &reader->eh_frame);
}

static int read_record(struct jitdump_reader *reader, uint32_t kind, struct cursor record, uint64_t time,
		       struct jit_history *history)
{
	switch (kind) {
	case RECORD_LOAD:
		return read_load(reader, record, time, history);
	case RECORD_MOVE:
		return read_move(record, time, history);
	case RECORD_LINES:
		reader->lines_start = cursor_unsigned(&record, 8);
		return keep(history, record, &reader->lines);
	case RECORD_UNWINDING:
		return read_unwinding(reader, record, history);
	default:
		return 0;
	}
}

static int read_header(struct jitdump_reader *reader, struct jit_input *input)
{
	if (input->rest.size < HEADER_SIZE)
		return 0;

	struct cursor header = cursor_at(input->rest, 8);
	const uint64_t size = cursor_unsigned(&header, 4);

	if (memcmp(input->rest.data, MAGIC, 4) != 0 || size < HEADER_SIZE || size > JIT_RECORD_LIMIT)
		return -ENOEXEC;
	if (size > input->rest.size)
		return 0;
	cursor_take(&header, 20); /* the machine, the process and the time */
	*reader = (struct jitdump_reader){.has_header = true,
					  .has_other_clock = cursor_unsigned(&header, 8) & FLAG_MACHINE_CLOCK};
	input->rest = fuw_bytes_from(input->rest, size);
	return 0;
}

int fuw_jitdump_read(struct jitdump_reader *reader, struct jit_input *input, struct jit_history *history)
{
	int status = reader->has_header ? 0 : read_header(reader, input);

	while (status == 0 && reader->has_header && input->rest.size >= RECORD_HEADER_SIZE) {
		struct cursor cursor = cursor_at(input->rest, 0);
		const uint32_t kind = (uint32_t)cursor_unsigned(&cursor, 4);
		const uint64_t size = cursor_unsigned(&cursor, 4), time = cursor_unsigned(&cursor, 8);

		if (size < RECORD_HEADER_SIZE || size > JIT_RECORD_LIMIT)
			return -ENOEXEC;
		if (size > input->rest.size)
			break;
		status = read_record(reader, kind, cursor_take(&cursor, size - RECORD_HEADER_SIZE),
				     reader->has_other_clock ? input->time : time, history);
		if (status == 0)
			input->rest = fuw_bytes_from(input->rest, size);
	}
	return status;
}

static bool is_from_v8(const struct jit_code *code)
{
	static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};

	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		if (strncmp(code->name, kinds[i], strlen(kinds[i])) == 0)
			return true;
	return false;
}

/* The V8 of node 20 writes freed memory in place of the name. */
static bool is_script(const char *name)
{
	const char *ending = strrchr(name, '.');

	return strncmp(name, "node:", 5) == 0 || (ending && (strstr(ending, "js") || strstr(ending, "ts")));
}

bool fuw_jit_line(const struct jit_code *code, uint64_t address, const char **source, uint32_t *line)
{
	/* V8 adds the size of the header that perf puts before the code, when it makes an ELF file of it. */
	const uint64_t first = code->first_start + (is_from_v8(code) ? 64 : 0);
	struct cursor entries = cursor_at(code->lines, 0);
	const char *name = "";
	uint64_t best = 0;

	*source = NULL;
	*line = 0;
	for (uint64_t count = cursor_unsigned(&entries, 8); count; count--) {
		const uint64_t offset = cursor_unsigned(&entries, 8) - first;
		const uint32_t number = (uint32_t)cursor_unsigned(&entries, 4);

		cursor_take(&entries, 4); /* a column or a discriminator */

		const char *own_name = cursor_string(&entries);

		if (entries.failed)
			break;
		if (strcmp(own_name, "\xff") != 0) /* which means the same file as before */
			name = own_name;
		if (offset <= address - code->start && offset >= best) {
			best = offset;
			*source = name;
			*line = number;
		}
	}
	if (*source && **source && (!is_from_v8(code) || is_script(*source)))
		return true;
	*source = NULL;
	*line = 0;
	return false;
}
