/* The parsers of logs and of typed addresses. */
#include "symbolize/addresses.h"
#include "symbolize/filter.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *sink;

	if (!sink)
		sink = fopen("/dev/null", "w");

	/* The folder is empty, so absolute paths in the input lead nowhere. */
	const struct fuw_symbolizer_config config = {.sysroot = "empty"};
	const struct printer printer = {.stream = sink, .symbolizer = open_symbolizer(&config), .json = size % 2};
	struct filter *filter = filter_create(&printer, "log");

	filter_feed(filter, (const char *)data, size / 2);
	if (size % 3 == 0)
		filter_pause(filter);
	filter_feed(filter, (const char *)data + size / 2, size - size / 2);
	filter_finish(filter);
	answer_line(&(struct address_server){.printer = &printer}, (const char *)data, size, false);
	fuw_symbolizer_destroy(printer.symbolizer);
	return 0;
}
