/* A perf map has a line "START SIZE name" for each piece of code, in hexadecimal. No library offers a reader. */
#include "symbols/jit_formats.h"

#include <errno.h>

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

static void skip_blanks(struct cursor *line)
{
	while (cursor_left(line) && is_blank(*line->at))
		line->at++;
}

static bool skip_text(struct cursor *line, const char *text)
{
	const size_t length = strlen(text);

	return cursor_left(line) >= length && memcmp(line->at, text, length) == 0 && !cursor_take(line, length).failed;
}

/* A blank must follow it: otherwise the line may be cut inside the number. */
static uint64_t read_number(struct cursor *line)
{
	static const char digits[] = "0123456789abcdef";
	uint64_t number = 0;
	size_t count = 0;

	skip_blanks(line);
	if (!skip_text(line, "0x"))
		skip_text(line, "0X");
	for (; cursor_left(line) && !is_blank(*line->at); line->at++, count++) {
		const char *digit = *line->at >= '0' ? strchr(digits, *line->at | 0x20) : NULL;

		if (!digit || number >> 60)
			return cursor_fail(line);
		number = number << 4 | (uint64_t)(digit - digits);
	}
	return count && cursor_left(line) ? number : cursor_fail(line);
}

/* Other lines are skipped: a function's name may hold a newline. */
static int read_line(struct perf_map_reader *reader, struct cursor line, uint64_t time, struct jit_history *history)
{
	struct jit_code code = {.time = time};

	skip_text(&line, "\xef\xbb\xbf");
	code.start = code.first_start = read_number(&line);
	code.size = read_number(&line);
	skip_blanks(&line);
	while (cursor_left(&line) && (line.end[-1] == '\r' || is_blank(line.end[-1])))
		line.end--;
	if (!cursor_left(&line) || !*line.at || !fuw_is_sane_code(&code))
		return 0;
	code.name = (const char *)fuw_history_keep(history, (struct bytes){line.at, cursor_left(&line)});
	if (code.name && reader->unfinished)
		reader->unfinished->name = code.name;
	else if (code.name)
		reader->unfinished = fuw_history_add(history, &code);
	return code.name && reader->unfinished ? 0 : -ENOMEM;
}

int fuw_perf_map_read(struct perf_map_reader *reader, struct jit_input *input, struct jit_history *history)
{
	while (input->rest.size) {
		const uint8_t *start = input->rest.data, *end = memchr(start, '\n', input->rest.size);

		if (!end && !input->is_last)
			return 0;

		const struct cursor line = {start, end ? end : start + input->rest.size, false};
		const int status = read_line(reader, line, input->time, history);

		if (status || !end)
			return status;
		reader->unfinished = NULL;
		input->rest = fuw_bytes_from(input->rest, cursor_left(&line) + 1);
	}
	return 0;
}
