#include "symbolize/print.h"

#include "common/text.h"
#include "symbolize/json.h"
#include "symbolize/resolve.h"
#include "symbols/format.h"

#include <ctype.h>
#include <inttypes.h>

enum { LONGEST_CYCLE = 256, FEWEST_TIMES = 4 };

struct cycle {
	size_t frames, times;
};

static struct frame_style style_of(const struct printer *printer, const char *prefix)
{
	return (struct frame_style){printer->stream,	  print_text,
				    prefix ? prefix : "", printer->crlf ? "\r\n" : "\n",
				    printer->colour,	  printer->short_names};
}

void print_frame(const struct printer *printer, const char *label, const struct stack_frame *frame)
{
	const struct frame_style style = style_of(printer, frame->prefix);
	struct fuw_symbol plain, *chain = resolve_frame(printer->symbolizer, frame, &plain);

	fuw_format_frame(&style, label, chain ? chain : &plain, frame->flags);
	fuw_symbol_free(chain);
}

static void print_cause(const struct frame_style *style, const struct stack_heading *heading)
{
	char words[256];
	size_t length = 0;

	for (const char *at = heading->signal; *at && length < sizeof words / 2; at++)
		words[length++] = (char)toupper((unsigned char)*at);
	if (heading->cause) {
		words[length++] = ':';
		words[length++] = ' ';
	}
	for (const char *at = heading->cause; at && *at && length < sizeof words - 1; at++)
		words[length++] = (char)(*at == '-' ? ' ' : *at);
	words[length] = '\0';
	fprintf(style->stream, "%s%s", style->prefix, style->colour ? "\033[1;31m" : "");
	print_text(style->stream, words);
	fputs(style->colour ? "\033[0m" : "", style->stream);
	if (heading->has_address)
		fprintf(style->stream, ", at address 0x%" PRIx64, heading->address);
	if (heading->sender)
		fprintf(style->stream, " (process %" PRIu64 ")", heading->sender);
	fputs(style->line_end, style->stream);
}

static void print_between(FILE *stream, const char *before, const char *text, const char *after)
{
	if (!text)
		return;
	fputs(before, stream);
	print_text(stream, text);
	fputs(after, stream);
}

static void print_heading(const struct printer *printer, const struct stack_heading *heading)
{
	const struct frame_style style = style_of(printer, heading->prefix);

	if (heading->signal)
		print_cause(&style, heading);
	if (!heading->tid)
		return;
	fprintf(style.stream, "%sThread %" PRIu64, style.prefix, heading->tid);
	print_between(style.stream, " \"", heading->name, "\"");
	if (heading->pid)
		fprintf(style.stream, " of process %" PRIu64, heading->pid);
	print_between(style.stream, " (", heading->program, ")");
	print_between(style.stream, ", ", heading->state, "");
	fprintf(style.stream, ":%s", style.line_end);
}

/* As in "40,000 times". */
static void print_count(FILE *stream, uint64_t count, const char *noun)
{
	uint64_t unit = 1;

	while (count / unit >= 1000)
		unit *= 1000;
	fprintf(stream, "%" PRIu64, count / unit);
	while (unit /= 1000)
		fprintf(stream, ",%03" PRIu64, count / unit % 1000);
	fprintf(stream, " %s%s", noun, count == 1 ? "" : "s");
}

/* Frames that were repeated, or with times 0 left out. */
static void print_gap(const struct printer *printer, const char *prefix, uint64_t frames, uint64_t times)
{
	const struct frame_style style = style_of(printer, prefix);

	fprintf(style.stream, "%s  ... ", style.prefix);
	print_count(style.stream, frames, "frame");
	fputs(times ? " repeated " : " left out", style.stream);
	if (times)
		print_count(style.stream, times, "time");
	fputs(style.line_end, style.stream);
}

/* The recursion that starts at the first frame and covers most. */
static struct cycle find_cycle(const struct stack_frame *frames, size_t count)
{
	struct cycle best = {1, 1};

	for (size_t period = 1; period <= LONGEST_CYCLE && period * FEWEST_TIMES <= count; period++) {
		size_t length = period;

		if (best.times > 1 && period % best.frames == 0 && period < best.frames * best.times)
			continue;
		while (length < count && frames[length].pc == frames[length - period].pc &&
		       frames[length].flags == frames[length - period].flags)
			length++;
		if (length >= FEWEST_TIMES * period && length - length % period > best.frames * best.times)
			best = (struct cycle){period, length / period};
	}
	return best;
}

static bool is_folded(const struct stack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		if (stack->frames[i].repeat_times || stack->frames[i].omitted)
			return true;
	return false;
}

static void print_numbered(const struct printer *printer, const struct stack_frame *frame)
{
	char label[FRAME_LABEL_SIZE];

	fuw_format_label(label, frame->index);
	print_frame(printer, label, frame);
	if (frame->repeat_times)
		print_gap(printer, frame->prefix, frame->repeat_frames, frame->repeat_times);
	if (frame->omitted)
		print_gap(printer, frame->prefix, frame->omitted, 0);
}

static void print_frames(const struct printer *printer, const struct stack *stack)
{
	const bool may_fold = !is_folded(stack);

	for (size_t done = 0; done < stack->count;) {
		const struct stack_frame *frames = stack->frames + done;
		const struct cycle cycle = may_fold ? find_cycle(frames, stack->count - done) : (struct cycle){1, 1};

		for (size_t i = 0; i < cycle.frames; i++)
			print_numbered(printer, &frames[i]);
		if (cycle.times > 1)
			print_gap(printer, frames[cycle.frames].prefix, cycle.frames, cycle.times);
		done += cycle.frames * cycle.times;
	}
}

void print_stack(const struct printer *printer, const struct stack *stack)
{
	const struct frame_style style = style_of(printer, stack->end_prefix);

	if (printer->json) {
		print_json_stack(printer, stack);
		return;
	}
	print_heading(printer, &stack->heading);
	print_frames(printer, stack);
	if (stack->stop)
		fuw_format_stop(&style, stack->stop);
	else if (!stack->goes_on)
		fprintf(style.stream, "%s  ... the trace was cut short%s", style.prefix, style.line_end);
}
