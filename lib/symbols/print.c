/* The public calls that print a stack of this process. */
#include "symbols/format.h"
#include "symbols/symbolizer.h"
#include "symbols/write_all.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_DEPTH = 256, DEPTH_LIMIT = 1 << 20 };

static void format_frame(struct fuw_symbolizer *symbolizer, const struct frame_style *style, const void *pc,
			 uint32_t flags, size_t index)
{
	struct fuw_symbol *symbol, nameless = {.offset = (uintptr_t)pc};
	struct fuw_module module = {.size = sizeof module};
	char label[FRAME_LABEL_SIZE];

	if (fuw_symbolize(symbolizer, pc, flags, &symbol) != 0 && fuw_module_find(pc, &module) == 0 && module.path) {
		nameless.module = module.path;
		nameless.offset -= module.bias;
	}
	fuw_format_label(label, index);
	fuw_format_frame(style, label, symbol ? symbol : &nameless, flags);
	fuw_symbol_free(symbol);
}

static void format_trace(struct fuw_symbolizer *symbolizer, const struct frame_style *style,
			 const struct fuw_trace *trace)
{
	uint32_t flags = trace->context && !trace->skip ? FUW_FRAME_INTERRUPTED : 0;

	for (size_t i = 0; i < trace->count; i++, flags = fuw_flags_of_caller(flags)) {
		flags = trace->flags ? trace->flags[i] : fuw_symbolizer_facts(symbolizer, trace->pcs[i], flags).flags;
		format_frame(symbolizer, style, trace->pcs[i], flags, i);
	}
	fuw_format_stop(style, fuw_stop_name(trace->stop));
}

/* Text that grows. The stream of open_memstream() would not tell of a write that it had no room for. */
struct growing_text {
	char *bytes;
	size_t size, capacity;
	bool is_cut;
};

static ssize_t append(void *arg, const char *bytes, size_t size)
{
	struct growing_text *text = arg;

	if (size > text->capacity - text->size) {
		const size_t capacity = 2 * (text->size + size);
		char *grown = realloc(text->bytes, capacity);

		text->is_cut |= !grown;
		if (!grown)
			return 0;
		text->bytes = grown;
		text->capacity = capacity;
	}
	memcpy(text->bytes + text->size, bytes, size);
	text->size += size;
	return (ssize_t)size;
}

int fuw_print_trace(struct fuw_symbolizer *symbolizer, int fd, const struct fuw_trace *trace)
{
	if (!trace || trace->size < offsetof(struct fuw_trace, hash) + sizeof trace->hash ||
	    (trace->count && !trace->pcs))
		return -EINVAL;
	symbolizer = fuw_symbolizer_or_default(symbolizer);
	if (!symbolizer)
		return -ENOMEM;

	const int error = errno;
	int status = -ENOMEM;
	/* One write, so that the stacks of several threads do not mix. */
	struct growing_text text = {0};
	const struct frame_style style = {.stream = fopencookie(&text, "w", (cookie_io_functions_t){.write = append}),
					  .write_text = fuw_format_text,
					  .prefix = "",
					  .line_end = "\n"};

	if (style.stream) {
		format_trace(symbolizer, &style, trace);
		if (fclose(style.stream) == 0 && !text.is_cut)
			status = fuw_write_all(fd, text.bytes, text.size);
	}
	free(text.bytes);
	errno = error;
	return status;
}

int fuw_print_addresses(struct fuw_symbolizer *symbolizer, int fd, void *const *pcs, size_t count)
{
	const struct fuw_trace trace = {.size = sizeof trace, .pcs = (void **)pcs, .count = count};

	return fuw_print_trace(symbolizer, fd, &trace);
}

__attribute__((noinline)) int fuw_print_stack(int fd)
{
	const int error = errno;
	struct fuw_trace trace = {0};
	int status = -ENOMEM;

	for (size_t depth = FIRST_DEPTH; depth <= DEPTH_LIMIT; depth *= 16) {
		void **room = malloc(depth * (sizeof *trace.pcs + sizeof *trace.flags));

		if (!room)
			break;
		free(trace.pcs);
		trace = (struct fuw_trace){
			.size = sizeof trace, .pcs = room, .flags = (uint8_t *)(room + depth), .max = depth, .skip = 1};
		status = fuw_capture(&trace);
		if (status != 0 || trace.stop != FUW_STOP_FULL)
			break;
	}
	if (status == 0)
		status = fuw_print_trace(NULL, fd, &trace);
	free(trace.pcs);
	errno = error;
	return status;
}
