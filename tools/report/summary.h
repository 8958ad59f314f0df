/* The few lines that end a run and head a report, and the way that figures are written in them. */
#ifndef FUW_REPORT_SUMMARY_H
#define FUW_REPORT_SUMMARY_H

#include "report/combine.h"

#include <stdio.h>

struct figure {
	char text[96];
};

/* "1,234,567" */
struct figure figure_number(uint64_t number);

/* "+1,234", "-5" or "0" */
struct figure figure_change(int64_t change);

/* "1,024 bytes in 1 block", from a value that counts blocks and the one that follows it. */
struct figure figure_blocks(const uint64_t *values, enum recorded_value blocks);

/* "99.9%". Only all is 100.0%. */
struct figure figure_share(uint64_t part, uint64_t whole);

/* Why a stack is not complete, as in "3 stopped at ...". */
const char *stop_phrase(uint32_t stop);

/* What goes before a figure: "about " when it is an estimate. */
const char *about(const struct recording *recording);

struct sentence {
	char text[256];
};

/*
 * What a reader must know before any figure: the share of time that is missing, from 1% on, or that the figures are
 * estimates. It is empty when there is nothing to say, and holds nothing that a format would have to escape.
 */
struct sentence caveat_of(const struct recording *recording);
void print_caveat(FILE *stream, const char *prefix, const struct recording *recording);

/* One line: the total of a value in the base, in the new recording, and the change. */
void print_difference(FILE *stream, const struct recording *recording, const struct comparison *comparison,
		      enum recorded_value value);

/* Starts each line with the prefix. Leaves out notes beyond max_notes, and says how many. */
void print_summary(FILE *stream, const char *prefix, const struct recording *recording, size_t max_notes);

/* For standard error: a short summary, then the command that reports on the file, unless that is NULL. */
void print_ending(const struct recording *recording, const char *path);

#endif
