#include "run/show.h"

#include "common/text.h"
#include "run/machine_state.h"
#include "stack/show.h"
#include "symbolize/json.h"
#include "symbols/shorten.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { REGISTERS_PER_LINE = 3 };

/* After a trap or a signal that was sent, the pc is that of an innocent instruction. */
static bool is_fault(const struct stack_heading *heading)
{
	return heading->signal && heading->code > 0 && strcmp(heading->signal, "sigtrap") != 0;
}

static void print_exception(FILE *stream, const struct crash *crash, bool short_names)
{
	char *const type = format_string("%s", crash->exception_type);

	if (short_names)
		fuw_shorten_name(type);
	fputs("Uncaught exception ", stream);
	print_text(stream, type);
	if (crash->exception_message) {
		fputs(": ", stream);
		print_text(stream, crash->exception_message);
	}
	fputs("\nThrown at:\n", stream);
	free(type);
}

static void print_machine_state(FILE *stream, const struct crash *crash)
{
	const struct stack_heading *const heading = &crash->report.stack.heading;
	struct machine_state state;

	describe_machine_state(&state, &crash->facts);
	if (is_fault(heading) && *state.bytes)
		fprintf(stream, "Faulting instruction:\n  0x%" PRIx64 "  %s%s%s\n", state.pc, state.bytes,
			*state.text ? "  " : "", state.text);
	fputs("Registers:\n", stream);
	for (size_t i = 0; i < state.register_count; i++)
		fprintf(stream, "  %6s 0x%016" PRIx64 "%s", state.registers[i].name, state.registers[i].value,
			(i + 1) % REGISTERS_PER_LINE && i + 1 < state.register_count ? "" : "\n");
}

static void print_crash(const struct printer *printer, const struct crash *crash)
{
	const size_t others = crash->has_threads ? crash->threads.thread_count : 0;

	print_stack(printer, &crash->report.stack);
	if (crash->exception_type) {
		print_exception(printer->stream, crash, printer->short_names);
		print_stack(printer, &crash->throw_site.stack);
	}
	print_machine_state(printer->stream, crash);
	if (!others)
		return;
	fprintf(printer->stream, "\n%zu other thread%s\n", others, others == 1 ? "" : "s");
	show_groups(printer, &crash->threads);
}

static void add_json_machine_state(FILE *stream, const struct crash *crash)
{
	struct machine_state state;

	describe_machine_state(&state, &crash->facts);
	fputs(",\"registers\":{", stream);
	for (size_t i = 0; i < state.register_count; i++)
		fprintf(stream, "%s\"%s\":\"0x%" PRIx64 "\"", i ? "," : "", state.registers[i].name,
			state.registers[i].value);
	fputs("},\"instruction\":", stream);
	if (!is_fault(&crash->report.stack.heading) || !*state.bytes) {
		fputs("null", stream);
		return;
	}
	fprintf(stream, "{\"address\":\"0x%" PRIx64 "\"", state.pc);
	add_json_text(stream, "bytes", state.bytes);
	add_json_text(stream, "text", *state.text ? state.text : NULL);
	fputc('}', stream);
}

static void add_json_exception(const struct printer *printer, const struct crash *crash)
{
	FILE *const stream = printer->stream;

	if (!crash->exception_type) {
		fputs(",\"exception\":null", stream);
		return;
	}
	fputs(",\"exception\":{\"frames\":", stream);
	print_json_frames(printer, &crash->throw_site.stack);
	add_json_text(stream, "type", crash->exception_type);
	add_json_text(stream, "message", crash->exception_message);
	fputc('}', stream);
}

/* The object of a stack, as `symbolize` writes it, with more members before its closing brace. */
static void print_json_crash(const struct printer *printer, const struct crash *crash)
{
	struct text_buffer buffer;
	struct printer inner = *printer;

	inner.stream = text_buffer_open(&buffer);
	print_stack(&inner, &crash->report.stack);

	char *const object = text_buffer_close(&buffer);

	fwrite(object, 1, (size_t)(strrchr(object, '}') - object), printer->stream);
	free(object);
	add_json_machine_state(printer->stream, crash);
	add_json_exception(printer, crash);
	fputs(crash->has_threads ? ",\"other_stacks\":" : ",\"other_stacks\":null", printer->stream);
	if (crash->has_threads)
		show_groups(printer, &crash->threads);
	fputs("}\n", printer->stream);
}

void show_crash(const struct printer *printer, const struct crash *crash)
{
	(printer->json ? print_json_crash : print_crash)(printer, crash);
}

static void show_raw_threads(FILE *stream, const struct survey *survey)
{
	const int fd = memfd_create("threads", MFD_CLOEXEC);
	char piece[4096];
	ssize_t size;

	if (fd < 0)
		return;
	write_raw_survey(fd, survey);
	lseek(fd, 0, SEEK_SET);
	while ((size = read(fd, piece, sizeof piece)) > 0)
		fwrite(piece, 1, (size_t)size, stream);
	close(fd);
}

void show_raw_crash(FILE *stream, const struct crash *crash)
{
	if (crash->report.text.count)
		fwrite(crash->report.text.at, 1, crash->report.text.count, stream);
	if (crash->throw_site.text.count) {
		print_exception(stream, crash, false);
		fwrite(crash->throw_site.text.at, 1, crash->throw_site.text.count, stream);
	}
	if (crash->has_threads)
		show_raw_threads(stream, &crash->threads);
}
