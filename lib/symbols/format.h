/* A resolved frame as text: the one layout of the library and of the commands. */
#ifndef FUW_SYMBOLS_FORMAT_H
#define FUW_SYMBOLS_FORMAT_H

#include <fastunwind-symbols.h>
#include <stdio.h>

struct frame_style {
	FILE *stream;
	void (*write_text)(FILE *stream, const char *text); /* for names, which may hold any bytes */
	const char *prefix;				    /* starts each line */
	const char *line_end;
	bool colour;
	bool short_names; /* as fuw_shorten_name() makes them */
};

/* Writes control characters as \xNN. */
void fuw_format_text(FILE *stream, const char *text);

/* A line for each function of the chain. The label starts the first one, and the others are indented as far. */
void fuw_format_frame(const struct frame_style *style, const char *label, const struct fuw_symbol *symbol,
		      uint32_t flags);

enum { FRAME_LABEL_SIZE = 32 };

void fuw_format_label(char label[FRAME_LABEL_SIZE], uint64_t index);

/* Says why a walk stopped early, given fuw_stop_name()'s word. Nothing for a complete one. */
void fuw_format_stop(const struct frame_style *style, const char *stop);

#endif
