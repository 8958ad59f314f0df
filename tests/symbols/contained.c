/* contained ROOT PATH ADDRESS [FILE]: prints the innermost function of a module under another root. */
#include "symbols/symbolizer.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	static char image[1 << 20];
	FILE *file = argc > 4 ? fopen(argv[4], "rb") : NULL;
	const struct module_source source = {.root = argv[1]};
	const struct fuw_location location = {.size = sizeof location,
					      .module = argv[2],
					      .offset = strtoull(argv[3], NULL, 16),
					      .image = file ? image : NULL,
					      .image_size = file ? fread(image, 1, sizeof image, file) : 0};
	struct fuw_symbol *symbol;

	if (file)
		fclose(file);
	if (fuw_symbolize_source(NULL, &location, &source, FUW_FRAME_INTERRUPTED, &symbol) != 0)
		return 1;
	printf("%s %s\n", symbol->function ? symbol->function : "??", symbol->module);
	fuw_symbol_free(symbol);
	return 0;
}
