/* Prints a crash. */
#ifndef FUW_RUN_SHOW_H
#define FUW_RUN_SHOW_H

#include "run/crash.h"
#include "symbolize/print.h"

/* As text, or as in fastunwind-run(5). */
void show_crash(const struct printer *printer, const struct crash *crash);

/* As in fastunwind-trace(5). */
void show_raw_crash(FILE *stream, const struct crash *crash);

#endif
