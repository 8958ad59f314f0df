/* cc -g symbolize.c -lfastunwind-symbols -lfastunwind */
#include <fastunwind-symbols.h>
#include <stdio.h>

int main(void)
{
	void *pcs[64];
	const size_t count = fuw_backtrace(pcs, 64);
	struct fuw_symbolizer *symbolizer;
	struct fuw_symbol *chain;

	if (fuw_symbolizer_create(NULL, &symbolizer) != 0)
		return 1;
	for (size_t i = 0; i < count; i++) {
		fuw_symbolize(symbolizer, pcs[i], 0, &chain);
		for (const struct fuw_symbol *s = chain; s; s = s->inlined_into)
			printf("%s at %s:%u\n", s->function ? s->function : "??", s->file ? s->file : "??", s->line);
		fuw_symbol_free(chain);
	}
	fuw_symbolizer_destroy(symbolizer);
	return 0;
}
