/* Rules in words, for dump and verify. */
#ifndef FUW_TABLES_ROWS_RULE_TEXT_H
#define FUW_TABLES_ROWS_RULE_TEXT_H

#include "core/table/rule.h"

#include <stdio.h>

void print_register(FILE *stream, const struct machine *machine, uint32_t number);

/* For example "cfa=rsp+16 ra=[cfa-8] rbp=[cfa-16]". Brackets are a load. */
void print_rule(FILE *stream, const struct machine *machine, struct rule rule);

#endif
