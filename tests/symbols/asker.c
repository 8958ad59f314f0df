/* Prints the function at an address of a file, or aborts; with one argument, its handler prints its stack. */
#include <fastunwind-symbols.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct fuw_symbolizer *symbolizer;

static void on_crash(int signo)
{
	void *pcs[16];

	fuw_print_stack(STDERR_FILENO);
	fuw_print_addresses(symbolizer, STDERR_FILENO, pcs, fuw_backtrace(pcs, 16));
	_exit(signo);
}

int main(int argc, char **argv)
{
	struct fuw_symbol *symbol;

	if (fuw_symbolizer_create(NULL, &symbolizer) != 0)
		return 1;
	if (argc != 3) {
		if (argc == 2)
			sigaction(SIGABRT, &(struct sigaction){.sa_handler = on_crash}, NULL);
		abort();
	}

	const struct fuw_location location = {
		.size = sizeof location, .module = argv[1], .offset = strtoull(argv[2], NULL, 16)};

	if (fuw_symbolize_location(symbolizer, &location, FUW_FRAME_INTERRUPTED, &symbol) == 0 && symbol->function)
		puts(symbol->function);
	fuw_symbol_free(symbol);
	fuw_symbolizer_destroy(symbolizer);
	return 0;
}
