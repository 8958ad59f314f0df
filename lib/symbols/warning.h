/* How the symbolizer tells its user what it could not do. Nothing here allocates. */
#ifndef FUW_SYMBOLS_WARNING_H
#define FUW_SYMBOLS_WARNING_H

#include <fastunwind-symbols.h>
#include <stdarg.h>

void fuw_warn_list(const struct fuw_symbolizer_config *config, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
void fuw_warn(const struct fuw_symbolizer_config *config, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* `shortage` is what fuw_shortage() gave. */
void fuw_warn_of_shortage(const struct fuw_symbolizer_config *config, int shortage, const char *path);

#endif
