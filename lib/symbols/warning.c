#include "symbols/warning.h"

#include "symbols/format.h"

#include <errno.h>
#include <limits.h>

void fuw_warn_list(const struct fuw_symbolizer_config *config, const char *format, va_list arguments)
{
	char text[PATH_MAX + 512];

	vsnprintf(text, sizeof text, format, arguments);
	if (config->warn) {
		config->warn(config->warn_arg, text);
		return;
	}
	flockfile(stderr);
	fputs("fastunwind: ", stderr);
	fuw_format_text(stderr, text);
	fputc('\n', stderr);
	funlockfile(stderr);
}

void fuw_warn(const struct fuw_symbolizer_config *config, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fuw_warn_list(config, format, arguments);
	va_end(arguments);
}

void fuw_warn_of_shortage(const struct fuw_symbolizer_config *config, int shortage, const char *path)
{
	const bool is_memory = shortage == ENOMEM;

	fuw_warn(config, "ran out of %s while reading %s, so names or lines are missing; %s",
		 is_memory ? "memory" : "descriptors", path,
		 is_memory ? "free some, or raise `ulimit -v`" : "raise `ulimit -n`");
}
