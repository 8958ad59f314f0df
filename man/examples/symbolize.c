/* cc -g symbolize.c -lfastunwind-symbols -lfastunwind */
#include <fastunwind-symbols.h>
#include <stdio.h>

int main(void)
{
	void *pcs[64];
	const size_t count = fuw_backtrace(pcs, 64);
	struct fuw_symbol *chain;

	for (size_t i = 0; i < count; i++) {
		fuw_symbolize(NULL, pcs[i], 0, &chain);
		for (const struct fuw_symbol *s = chain; s; s = s->inlined_into)
			printf("%s at %s:%u\n", s->function ? s->function : "??", s->file ? s->file : "??", s->line);
		fuw_symbol_free(chain);
	}
	return 0;
}
