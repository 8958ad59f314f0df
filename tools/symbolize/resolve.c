#include "symbolize/resolve.h"

#include "common/message.h"
#include "symbolize/print.h"
#include "symbols/symbolizer.h"

#include <stdlib.h>

static void warn(void *arg, const char *text)
{
	(void)arg;
	message("%s", text);
}

struct fuw_symbolizer *open_symbolizer(const struct fuw_symbolizer_config *config)
{
	struct fuw_symbolizer_config ours = config ? *config : (struct fuw_symbolizer_config){0};
	struct fuw_symbolizer *symbolizer;

	ours.size = sizeof ours;
	if (!ours.warn)
		ours.warn = warn;
	if (fuw_symbolizer_create(&ours, &symbolizer) != 0) {
		message("out of memory");
		exit(EXIT_FAILURE);
	}
	return symbolizer;
}

struct fuw_symbol *resolve_frame(struct fuw_symbolizer *symbolizer, const struct stack_frame *frame,
				 struct fuw_symbol *plain)
{
	const struct fuw_location location = {
		.size = sizeof location,
		.module = frame->module,
		.offset = frame->offset,
		.build_id = frame->build_id,
		.build_id_size = frame->build_id_size,
		.image = frame->image,
		.image_size = frame->image_size,
	};
	const char *code = frame->code && *frame->code && !frame->module ? frame->code : NULL;
	struct fuw_symbol *symbol = NULL;

	*plain = (struct fuw_symbol){.function = code,
				     .file = code ? frame->code_file : NULL,
				     .line = code ? frame->code_line : 0,
				     .module = frame->module,
				     .offset = frame->module || code ? frame->offset : frame->pc};
	if (frame->module)
		fuw_symbolize_source(symbolizer, &location, frame->source, frame->flags, &symbol);
	return symbol;
}
