/* The parsers of logs and of typed addresses. No file is opened: the symbolizer is left out, and finds nothing. */
#include "common/message.h"
#include "symbolize/addresses.h"
#include "symbolize/filter.h"
#include "symbolize/resolve.h"
#include "symbols/format.h"
#include "symbols/symbolizer.h"

void message(const char *format, ...)
{
	(void)format;
}

const char *fuw_stop_name(uint32_t stop)
{
	return stop ? "full" : "complete";
}

const char *fuw_symbolizer_sysroot(const struct fuw_symbolizer *symbolizer)
{
	(void)symbolizer;
	return "nowhere";
}

bool fuw_symbolizer_place(struct fuw_symbolizer *symbolizer, const struct named_address *named, uint64_t *offset,
			  uint32_t *flags)
{
	(void)symbolizer;
	*offset = named->distance;
	*flags = 0;
	return named->address % 2;
}

struct fuw_symbol *resolve_frame(struct fuw_symbolizer *symbolizer, const struct stack_frame *frame,
				 struct fuw_symbol *plain)
{
	(void)symbolizer;
	*plain = (struct fuw_symbol){.function = frame->code, .module = frame->module};
	return NULL;
}

void fuw_symbol_free(struct fuw_symbol *symbol)
{
	(void)symbol;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *sink;

	if (!sink)
		sink = fopen("/dev/null", "w");

	const struct printer printer = {.stream = sink, .json = size % 2};
	struct filter *filter = filter_create(&printer, "log");

	filter_feed(filter, (const char *)data, size / 2);
	if (size % 3 == 0)
		filter_pause(filter);
	filter_feed(filter, (const char *)data + size / 2, size - size / 2);
	filter_finish(filter);
	answer_line(&(struct address_server){.printer = &printer}, (const char *)data, size, false);
	return 0;
}
