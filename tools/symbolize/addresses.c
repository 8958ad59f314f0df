#include "symbolize/addresses.h"

#include "common/message.h"
#include "symbolize/digits.h"
#include "symbolize/json.h"
#include "symbolize/line_reader.h"

#include <inttypes.h>
#include <string.h>

enum { SHOWN_LIMIT = 60 };

enum word { WORD_NONE, WORD_ADDRESS, WORD_WRONG };

/* The length of the space or punctuation that pasting leaves around addresses, or 0. */
static size_t separator_at(const char *at, const char *end)
{
	static const char *const wide[] = {"\ufeff", "\u00a0", "\u200b", "\u202f",
					   "\u201c", "\u201d", "\u2018", "\u2019"};

	if (*at && strchr(" \t\r\n,;:[]()<>\"'", *at))
		return 1;
	for (size_t i = 0; *at & 0x80 && i < sizeof wide / sizeof *wide; i++)
		if ((size_t)(end - at) >= strlen(wide[i]) && memcmp(at, wide[i], strlen(wide[i])) == 0)
			return strlen(wide[i]);
	return 0;
}

static enum word next_address(const char **at, const char *end, uint64_t *address)
{
	for (size_t skip; *at < end && (skip = separator_at(*at, end));)
		*at += skip;
	if (*at == end)
		return WORD_NONE;

	const char *start = *at + (**at == '+');

	while (*at < end && !separator_at(*at, end))
		(*at)++;
	return parse_digits(start, (size_t)(*at - start), 16, address) ? WORD_ADDRESS : WORD_WRONG;
}

static void answer_address(const struct address_server *server, uint64_t address)
{
	const struct stack_frame frame = {
		.pc = address, .offset = address, .module = server->module, .flags = server->flags};
	char label[sizeof "0x0123456789abcdef  "];

	snprintf(label, sizeof label, "0x%" PRIx64 "  ", address);
	if (server->printer->json)
		print_json_address(server->printer, &frame);
	else
		print_frame(server->printer, label, &frame);
}

static void answer_error(struct address_server *server, const char *line, size_t length)
{
	char place[48] = "";
	int shown = 0;

	while ((size_t)shown < length && shown < SHOWN_LIMIT && line[shown] != '\r' && line[shown] != '\n')
		shown++;
	if (server->line_number)
		snprintf(place, sizeof place, "standard input:%" PRIu64 ": ", server->line_number);
	message("%s\"%.*s\" is not an address; give hexadecimal numbers, such as 0x1a2b or 1a2b", place, shown, line);
	if (server->printer->json)
		print_json_line(server->printer, "error", line, (size_t)shown);
	else
		fputs("??\n", server->printer->stream);
	server->met_error = true;
}

void answer_line(void *arg, const char *line, size_t length, bool is_part)
{
	struct address_server *server = arg;
	const char *at = line, *end = line + length;
	uint64_t address;
	size_t count = 0;
	enum word word;

	if (is_part && end[-1] != '\n' && length == LINE_LIMIT)
		return;
	/* Words such as "bad" and "face" are addresses only among their like. */
	while ((word = next_address(&at, end, &address)) == WORD_ADDRESS)
		count++;
	if (word == WORD_WRONG || is_part)
		answer_error(server, line, length);
	else if (!count && server->printer->json)
		print_json_line(server->printer, "text", line, length);
	else if (!count)
		fputc('\n', server->printer->stream);
	else
		for (at = line; next_address(&at, end, &address) == WORD_ADDRESS;)
			answer_address(server, address);
	server->line_number += server->line_number != 0;
}
