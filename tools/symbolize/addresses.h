/* Answers addresses that people type or programs send. */
#ifndef FUW_SYMBOLIZE_ADDRESSES_H
#define FUW_SYMBOLIZE_ADDRESSES_H

#include "symbolize/print.h"

struct address_server {
	const struct printer *printer;
	const char *module;
	uint32_t flags;	      /* enum fuw_frame_flag bits */
	uint64_t line_number; /* 0 for arguments */
	bool met_error;
};

/* For a line_reader. Every line gets an answer, even a wrong one, so that the other end of a pipe never waits. */
void answer_line(void *server, const char *line, size_t length, bool is_part);

#endif
