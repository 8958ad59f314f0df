#include "symbols/format.h"

#include "symbols/shorten.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION_COLOUR "\033[1;33m"
#define FILE_COLOUR "\033[32m"
#define FAINT "\033[2m"
#define PLAIN "\033[0m"

void fuw_format_text(FILE *stream, const char *text)
{
	for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
		const bool is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;

		if (is_c1_control)
			fprintf(stream, "\\x%02x", *at++);
		if (is_c1_control || *at < ' ' || *at == 0x7f)
			fprintf(stream, "\\x%02x", *at);
		else
			fputc(*at, stream);
	}
}

static void set_colour(const struct frame_style *style, const char *colour)
{
	if (style->colour)
		fputs(colour, style->stream);
}

static void write_coloured(const struct frame_style *style, const char *colour, const char *text)
{
	set_colour(style, colour);
	style->write_text(style->stream, text);
	set_colour(style, PLAIN);
}

static void write_address(const struct frame_style *style, const char *module, uint64_t offset)
{
	if (module) {
		style->write_text(style->stream, module);
		fputc('+', style->stream);
	}
	fprintf(style->stream, "0x%" PRIx64, offset);
}

static void write_name(const struct frame_style *style, const char *name)
{
	char *shorter = style->short_names ? strdup(name) : NULL;

	if (shorter)
		fuw_shorten_name(shorter);
	write_coloured(style, FUNCTION_COLOUR, shorter ? shorter : name);
	free(shorter);
}

static void write_function(const struct frame_style *style, const struct fuw_symbol *symbol)
{
	if (symbol->function || symbol->inlined_into)
		write_name(style, symbol->function ? symbol->function : "??");
	else
		write_address(style, symbol->module, symbol->offset);
	if (symbol->file) {
		fputs(" at ", style->stream);
		write_coloured(style, FILE_COLOUR, symbol->file);
		if (symbol->line)
			fprintf(style->stream, ":%" PRIu32, symbol->line);
	}
	if (!symbol->function && !symbol->inlined_into)
		return;
	set_colour(style, FAINT);
	fputs(" (", style->stream);
	if (symbol->inlined_into)
		fputs("inlined", style->stream);
	else
		write_address(style, symbol->module ? basename(symbol->module) : "generated code", symbol->offset);
	fputc(')', style->stream);
	set_colour(style, PLAIN);
}

void fuw_format_frame(const struct frame_style *style, const char *label, const struct fuw_symbol *symbol,
		      uint32_t flags)
{
	const int indent = (int)strlen(label);

	for (; symbol; symbol = symbol->inlined_into, label = "") {
		fprintf(style->stream, "%s%-*s", style->prefix, indent, label);
		if (flags & FUW_FRAME_SIGNAL && !symbol->inlined_into)
			fputs("<signal handler called> ", style->stream);
		write_function(style, symbol);
		if (flags & FUW_FRAME_FALLBACK && !symbol->inlined_into)
			fputs(" [frames before this one may be missing]", style->stream);
		fputs(style->line_end, style->stream);
	}
}

void fuw_format_label(char label[FRAME_LABEL_SIZE], uint64_t index)
{
	snprintf(label, FRAME_LABEL_SIZE, "  #%-2" PRIu64 " ", index);
}

void fuw_format_stop(const struct frame_style *style, const char *stop)
{
	static const char *const meanings[] = {
		[FUW_STOP_FULL] = "the stack has more frames",
		[FUW_STOP_NO_RULE] = "the last frame has no unwind data",
		[FUW_STOP_UNKNOWN_CODE] = "the last frame lies outside every module",
		[FUW_STOP_UNREADABLE] = "the next frame lies in unreadable memory",
		[FUW_STOP_BAD_STACK] = "the stack is damaged",
		[FUW_STOP_BAD_RULE] = "the last frame's unwind data cannot be used",
	};

	if (strcmp(stop, fuw_stop_name(FUW_STOP_COMPLETE)) == 0)
		return;
	fprintf(style->stream, "%s  ... stopped (", style->prefix);
	style->write_text(style->stream, stop);
	fputc(')', style->stream);
	for (uint32_t i = FUW_STOP_FULL; i < sizeof meanings / sizeof *meanings; i++)
		if (strcmp(stop, fuw_stop_name(i)) == 0)
			fprintf(style->stream, ": %s", meanings[i]);
	fputs(style->line_end, style->stream);
}
