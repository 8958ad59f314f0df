#include "symbolize/filter.h"

#include "common/memory.h"
#include "common/message.h"
#include "symbolize/glibc_line.h"
#include "symbolize/json.h"
#include "symbolize/line_reader.h"
#include "symbolize/raw.h"
#include "symbols/symbolizer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An unfinished trace holds back what follows it, so that the order is kept, until this much waits. */
enum { WAITING_BYTES_LIMIT = 16 << 20, OPEN_TRACE_LIMIT = 1024 };

/* A line of text or a trace, in the order of the log. */
struct item {
	struct item *next;
	struct stack stack;
	size_t frame_capacity;
	char **strings; /* what the stack points into */
	size_t string_count, string_capacity;
	uint64_t tid, serial;
	bool is_trace, is_open, is_part, crlf;
	size_t length;
	char text[];
};

struct filter {
	struct printer printer;
	const char *name;
	struct line_reader reader;
	struct item *first, **last;
	size_t waiting_bytes;
	struct item *open[OPEN_TRACE_LIMIT]; /* oldest first */
	size_t open_count;
	uint64_t line_number;
	bool follows_trampoline; /* the last line of backtrace_symbols() was a signal's */
	bool met_newer, met_damage;
};

static bool ends_with_crlf(const char *line, size_t length)
{
	return length >= 2 && memcmp(line + length - 2, "\r\n", 2) == 0;
}

static bool print_glibc_line(struct filter *filter, const char *line, size_t length)
{
	struct printer printer = filter->printer;
	struct glibc_line parsed;
	size_t prefix_length = 0;

	if (!glibc_line_parse(line, length, &parsed))
		return false;

	char *path =
		glibc_line_path(line, parsed.head_length, fuw_symbolizer_sysroot(printer.symbolizer), &prefix_length);
	char *name = parsed.name_length ? format_string("%.*s", (int)parsed.name_length, parsed.name) : NULL;
	char *prefix = format_string("%.*s", (int)prefix_length, line);
	struct named_address named = {path, name, parsed.distance, parsed.address};
	struct stack_frame frame = {.pc = parsed.address, .module = path, .prefix = prefix};
	const bool is_placed = path && fuw_symbolizer_place(printer.symbolizer, &named, &frame.offset, &frame.flags);

	if (filter->follows_trampoline)
		frame.flags |= FUW_FRAME_INTERRUPTED;
	filter->follows_trampoline =
		frame.flags & FUW_FRAME_SIGNAL || (name && strcasecmp(name, "__kernel_rt_sigreturn") == 0);
	printer.crlf = ends_with_crlf(line, length);
	if (is_placed && printer.json)
		print_json_address(&printer, &frame);
	else if (is_placed)
		print_frame(&printer, "", &frame);
	free(path);
	free(name);
	free(prefix);
	return is_placed;
}

static void print_item(struct filter *filter, const struct item *item)
{
	struct printer printer = filter->printer;

	printer.crlf = item->crlf;
	if (item->is_trace)
		print_stack(&printer, &item->stack);
	else if (!item->is_part && print_glibc_line(filter, item->text, item->length))
		return;
	else if (printer.json)
		print_json_line(&printer, "text", item->text, item->length);
	else
		fwrite(item->text, 1, item->length, printer.stream);
}

static void print_ready_items(struct filter *filter)
{
	for (struct item *item; (item = filter->first) && !item->is_open;) {
		print_item(filter, item);
		filter->first = item->next;
		filter->waiting_bytes -= sizeof *item + item->length;
		while (item->string_count)
			free(item->strings[--item->string_count]);
		free(item->strings);
		free(item->stack.frames);
		free(item);
	}
	if (!filter->first)
		filter->last = &filter->first;
}

static struct item *add_item(struct filter *filter, size_t length)
{
	struct item *item = allocate(1, sizeof *item + length);

	item->length = length;
	*filter->last = item;
	filter->last = &item->next;
	filter->waiting_bytes += sizeof *item + length;
	return item;
}

static void close_trace(struct filter *filter, size_t place)
{
	filter->open[place]->is_open = false;
	memmove(&filter->open[place], &filter->open[place + 1], (--filter->open_count - place) * sizeof(struct item *));
}

static bool starts_trace(const struct raw_line *raw, const struct stack *stack)
{
	return raw->kind == RAW_CRASH || raw->kind == RAW_THREAD ||
	       (raw->kind == RAW_FRAME && !raw->frame.index && stack->count);
}

/* The place among the open traces of the one that the line belongs to, or open_count. */
static size_t find_trace(const struct filter *filter, const struct raw_line *raw)
{
	for (size_t place = filter->open_count; place--;)
		if (filter->open[place]->tid == raw->tid && filter->open[place]->serial == raw->serial)
			return place;
	return filter->open_count;
}

static size_t open_trace(struct filter *filter, const struct raw_line *raw)
{
	struct item *item = add_item(filter, 0);

	item->is_trace = item->is_open = true;
	item->tid = raw->tid;
	item->serial = raw->serial;
	if (filter->open_count == OPEN_TRACE_LIMIT)
		close_trace(filter, 0);
	filter->open[filter->open_count] = item;
	return filter->open_count++;
}

/* False for a line that says something of frames that are not there. */
static bool add_to_trace(struct filter *filter, const struct raw_line *raw, bool crlf)
{
	size_t place = find_trace(filter, raw);
	const bool is_known = place < filter->open_count, is_gap = raw->kind == RAW_REPEAT || raw->kind == RAW_OMIT;

	if (is_gap && (!is_known || !filter->open[place]->stack.count))
		return false;
	if (!is_known || starts_trace(raw, &filter->open[place]->stack)) {
		if (is_known)
			close_trace(filter, place);
		place = open_trace(filter, raw);
	}

	struct item *item = filter->open[place];
	struct stack *stack = &item->stack;

	item->strings = reserve(item->strings, &item->string_capacity, item->string_count + 1, sizeof *item->strings);
	item->strings[item->string_count++] = raw->storage;
	item->crlf |= crlf;
	stack->end_prefix = raw->prefix;
	if (raw->kind == RAW_FRAME) {
		stack->frames = reserve(stack->frames, &item->frame_capacity, stack->count + 1, sizeof *stack->frames);
		stack->frames[stack->count++] = raw->frame;
	} else if (raw->kind == RAW_REPEAT) {
		stack->frames[stack->count - 1].repeat_frames = raw->frames;
		stack->frames[stack->count - 1].repeat_times = raw->times;
	} else if (raw->kind == RAW_OMIT) {
		stack->frames[stack->count - 1].omitted += raw->frames;
	} else if (raw->kind == RAW_END) {
		stack->stop = raw->stop;
		close_trace(filter, place);
	} else {
		stack->heading = raw->heading;
	}
	return true;
}

static void complain(struct filter *filter, const struct raw_line *raw)
{
	if (raw->kind == RAW_NEWER && !filter->met_newer)
		message("%s:%" PRIu64 ": this trace has version %" PRIu64
			", which is newer than version %d; use a newer fastunwind",
			filter->name, filter->line_number, raw->version, RAW_VERSION);
	if (raw->kind == RAW_DAMAGED && !filter->met_damage)
		message("%s:%" PRIu64
			": this line of a trace is damaged, and is left as it is; check that the logger does not cut lines",
			filter->name, filter->line_number);
	filter->met_newer |= raw->kind == RAW_NEWER;
	filter->met_damage |= raw->kind == RAW_DAMAGED;
}

static void add_line(struct filter *filter, const char *line, size_t length, bool is_part)
{
	struct raw_line raw = {0};

	if (!is_part)
		raw_parse(line, length, &raw);
	complain(filter, &raw);
	filter->line_number += line[length - 1] == '\n';
	if (raw.kind != RAW_UNKNOWN &&
	    (raw.kind < RAW_CRASH || !add_to_trace(filter, &raw, ends_with_crlf(line, length)))) {
		struct item *item = add_item(filter, length);

		memcpy(item->text, line, length);
		item->is_part = is_part;
		free(raw.storage);
	}
	if (filter->waiting_bytes > WAITING_BYTES_LIMIT && filter->open_count)
		close_trace(filter, 0);
	print_ready_items(filter);
}

/* A carriage return with more text behind it ends a line too, or that text would vanish with the trace before it. */
static void take_line(void *filter, const char *line, size_t length, bool is_part)
{
	size_t start = 0;

	for (size_t i = 1; i < length && !is_part; i++)
		if (line[i - 1] == '\r' && line[i] != '\r' && line[i] != '\n') {
			add_line(filter, line + start, i - start, false);
			start = i;
		}
	add_line(filter, line + start, length - start, is_part);
}

struct filter *filter_create(const struct printer *printer, const char *name)
{
	struct filter *filter = allocate(1, sizeof *filter);

	filter->printer = *printer;
	filter->name = name;
	filter->reader = (struct line_reader){.take = take_line, .arg = filter};
	filter->last = &filter->first;
	filter->line_number = 1;
	return filter;
}

void filter_feed(struct filter *filter, const char *data, size_t size)
{
	line_reader_feed(&filter->reader, data, size);
}

static void close_all(struct filter *filter, bool goes_on)
{
	while (filter->open_count) {
		filter->open[filter->open_count - 1]->stack.goes_on = goes_on;
		close_trace(filter, filter->open_count - 1);
	}
	print_ready_items(filter);
}

void filter_pause(struct filter *filter)
{
	/* A trace that nothing waits behind can wait too, and stay whole. */
	if (filter->first && filter->first->next)
		close_all(filter, true);
}

bool filter_finish(struct filter *filter)
{
	line_reader_finish(&filter->reader);
	close_all(filter, false);

	const bool ok = !filter->met_newer;

	free(filter);
	return ok;
}
