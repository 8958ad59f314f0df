/*
 * Rules for Go's functions, from the frame sizes in .gopclntab. Go writes no .eh_frame, and its .debug_frame knows
 * neither the frame pointer nor the switches of stack. fastunwind-runtimes(7) describes the result.
 */
#ifndef FUW_TABLES_RUNTIMES_GO_H
#define FUW_TABLES_RUNTIMES_GO_H

#include "tables/derive/derive.h"

/* Gives no rows unless the file holds code of Go 1.18 or later. They do not have RULE_DERIVED. */
void go_rules(const struct image *file, struct derivation *rules);

#endif
