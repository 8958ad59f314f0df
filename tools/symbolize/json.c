#include "symbolize/json.h"

#include "common/memory.h"
#include "common/text.h"
#include "symbolize/resolve.h"

#include <inttypes.h>
#include <stdlib.h>

enum { JSON_VERSION = 1 };

static void start_object(FILE *stream, const char *type)
{
	fprintf(stream, "{\"version\":%d,\"type\":\"%s\"", JSON_VERSION, type);
}

void add_json_text(FILE *stream, const char *key, const char *text)
{
	fprintf(stream, ",\"%s\":", key);
	print_json_string(stream, text);
}

/* 0 stands for what is not known. */
static void add_count(FILE *stream, const char *key, uint64_t count)
{
	fprintf(stream, count ? ",\"%s\":%" PRIu64 : ",\"%s\":null", key, count);
}

/* As a string, since many readers round numbers of more than 53 bits. */
static void add_address(FILE *stream, const char *key, uint64_t address, bool is_known)
{
	fprintf(stream, is_known ? ",\"%s\":\"0x%" PRIx64 "\"" : ",\"%s\":null", key, address);
}

static void add_functions(const struct printer *printer, const struct stack_frame *frame)
{
	FILE *stream = printer->stream;
	struct fuw_symbol plain, *chain = resolve_frame(printer->symbolizer, frame, &plain);

	add_json_text(stream, "module", frame->module);
	add_address(stream, "offset", frame->offset, frame->module || frame->code);
	fputs(",\"functions\":[", stream);
	for (const struct fuw_symbol *symbol = chain ? chain : &plain; symbol; symbol = symbol->inlined_into) {
		fputs("{\"function\":", stream);
		print_json_string(stream, symbol->function);
		add_json_text(stream, "file", symbol->file);
		add_count(stream, "line", symbol->line);
		add_count(stream, "column", symbol->column);
		fputs(symbol->inlined_into ? ",\"inlined\":true}," : ",\"inlined\":false}]", stream);
	}
	fuw_symbol_free(chain);
}

static void add_flags(FILE *stream, uint32_t flags)
{
	static const char *const names[] = {"interrupted", "signal", "derived", "fallback"};
	const char *separator = "";

	fputs(",\"flags\":[", stream);
	for (size_t bit = 0; bit < sizeof names / sizeof *names; bit++)
		if (flags & 1U << bit) {
			fprintf(stream, "%s\"%s\"", separator, names[bit]);
			separator = ",";
		}
	fputc(']', stream);
}

static void print_json_frame(const struct printer *printer, const struct stack_frame *frame)
{
	FILE *stream = printer->stream;
	char build_id[2 * FUW_BUILD_ID_MAX + 1];

	for (size_t i = 0; i < frame->build_id_size; i++)
		snprintf(build_id + 2 * i, 3, "%02x", frame->build_id[i]);
	fprintf(stream, "{\"index\":%" PRIu64, frame->index);
	add_address(stream, "address", frame->pc, true);
	add_flags(stream, frame->flags);
	add_json_text(stream, "build_id", frame->build_id_size ? build_id : NULL);
	add_functions(printer, frame);
	if (frame->repeat_times)
		fprintf(stream, ",\"repeat\":{\"frames\":%" PRIu64 ",\"times\":%" PRIu64 "}", frame->repeat_frames,
			frame->repeat_times);
	if (frame->omitted)
		add_count(stream, "omitted", frame->omitted);
	fputc('}', stream);
}

void print_json_frames(const struct printer *printer, const struct stack *stack)
{
	fputc('[', printer->stream);
	for (size_t i = 0; i < stack->count; i++) {
		if (i)
			fputc(',', printer->stream);
		print_json_frame(printer, &stack->frames[i]);
	}
	fputc(']', printer->stream);
}

void add_json_crash(FILE *stream, const struct stack_heading *heading)
{
	fputs(",\"crash\":", stream);
	if (!heading->signal) {
		fputs("null", stream);
		return;
	}
	fprintf(stream, "{\"code\":%" PRId64, heading->code);
	add_json_text(stream, "signal", heading->signal);
	add_json_text(stream, "cause", heading->cause);
	add_address(stream, "address", heading->address, heading->has_address);
	add_count(stream, "sender", heading->sender);
	fputc('}', stream);
}

void print_json_stack(const struct printer *printer, const struct stack *stack)
{
	FILE *stream = printer->stream;

	start_object(stream, "stack");
	add_count(stream, "pid", stack->heading.pid);
	add_count(stream, "tid", stack->heading.tid);
	add_json_text(stream, "name", stack->heading.name);
	add_json_text(stream, "state", stack->heading.state);
	add_json_text(stream, "program", stack->heading.program);
	add_json_crash(stream, &stack->heading);
	fputs(",\"frames\":", stream);
	print_json_frames(printer, stack);
	add_json_text(stream, "stop", stack->stop);
	fputs("}\n", stream);
}

void print_json_address(const struct printer *printer, const struct stack_frame *frame)
{
	start_object(printer->stream, "address");
	add_address(printer->stream, "address", frame->pc, true);
	add_functions(printer, frame);
	fputs("}\n", printer->stream);
}

void print_json_line(const struct printer *printer, const char *type, const char *line, size_t length)
{
	length -= length && line[length - 1] == '\n';
	length -= length && line[length - 1] == '\r';

	char *text = allocate(length + 1, 1);

	for (size_t i = 0; i < length; i++)
		text[i] = (char)(line[i] ? line[i] : ' ');
	start_object(printer->stream, type);
	add_json_text(printer->stream, "text", text);
	fputs("}\n", printer->stream);
	free(text);
}
