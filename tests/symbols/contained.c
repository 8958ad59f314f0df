/* contained ROOT PATH ADDRESS [FILE]: prints the innermost function of a module under another root. */
#include "symbols/symbolizer.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	const struct module_source source = {.root = argv[1], .fd = argc > 4 ? open(argv[4], O_RDONLY) : -1};
	const struct fuw_location location = {
		.size = sizeof location, .module = argv[2], .offset = strtoull(argv[3], NULL, 16)};
	struct fuw_symbol *symbol;

	if (fuw_symbolize_source(NULL, &location, &source, FUW_FRAME_INTERRUPTED, &symbol) != 0)
		return 1;
	printf("%s %s\n", symbol->function ? symbol->function : "??", symbol->module);
	fuw_symbol_free(symbol);
	return 0;
}
