#include "report/suppress.h"

#include "common/message.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 1 << 16 };

static char *trimmed(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	return text;
}

/* Gives NULL, or what is wrong with the line. */
static const char *add_line(struct suppressions *suppressions, char *line)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";

	line = trimmed(line + (strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0));
	if (!*line || *line == '#')
		return NULL;
	if (strncasecmp(line, "leak", 4) != 0 || *(line = trimmed(line + 4)) != ':')
		return "does not start with leak:";
	line = trimmed(line + 1);
	if (!*line)
		return "has no pattern";
	APPEND(suppressions->patterns, format_string("%s", line));
	return NULL;
}

/* Ends a line at LF, CR LF or CR. Gives NULL, or what is wrong with it. */
static const char *read_line(FILE *stream, char *line)
{
	size_t length = 0;
	int next;

	while ((next = getc(stream)) != EOF && next != '\n' && next != '\r') {
		if (!next)
			return "is not UTF-8 text";
		if (length + 1 == LONGEST_LINE)
			return "is longer than 65535 bytes";
		line[length++] = (char)next;
	}
	if (next == '\r' && (next = getc(stream)) != '\n')
		ungetc(next, stream);
	line[length] = '\0';
	return NULL;
}

bool suppressions_read(struct suppressions *suppressions, const char *path)
{
	FILE *stream = fopen(path, "re");
	char *line = allocate(LONGEST_LINE, 1);
	const char *fault = NULL;
	size_t number = 0;

	for (; stream && !fault && !feof(stream) && !ferror(stream); number++)
		if (!(fault = read_line(stream, line)))
			fault = add_line(suppressions, line);

	const bool readable = stream && !ferror(stream);

	if (!readable && errno == ENOMEM)
		out_of_memory();
	if (!readable)
		message("cannot read %s: %s; name a file of leak:PATTERN lines", path, strerror(errno));
	else if (fault)
		message("%s: line %zu %s; write one leak:PATTERN on each line, such as leak:make_cache", path, number,
			fault);
	if (stream)
		fclose(stream);
	free(line);
	return readable && !fault;
}

void suppressions_free(struct suppressions *suppressions)
{
	for (size_t i = 0; i < suppressions->patterns.count; i++)
		free(suppressions->patterns.at[i]);
	free(suppressions->patterns.at);
	*suppressions = (struct suppressions){0};
}

/* A pattern matches anywhere in the text, unless tied down by ^ or $. A star stands for any characters. */
static bool matches(const char *pattern, const char *text)
{
	bool at_start = *pattern == '^';
	const char *text_end = text + strlen(text), *end = pattern + strlen(pattern);
	const bool at_end = end[-1] == '$';

	end -= at_end;
	for (pattern += at_start;; at_start = false) {
		const char *star = memchr(pattern, '*', (size_t)(end - pattern));
		const size_t length = (size_t)((star ? star : end) - pattern), left = (size_t)(text_end - text);

		if (!star && at_end)
			return (at_start ? left == length : left >= length) &&
			       memcmp(text_end - length, pattern, length) == 0;

		const char *found = memmem(text, left, pattern, length);

		if (!found || (at_start && found != text))
			return false;
		if (!star)
			return true;
		text = found + length;
		pattern = star + 1;
	}
}

static bool frame_matches(const struct recording *recording, const bool *strings, const struct recorded_frame *frame)
{
	for (uint32_t i = 0; i < frame->line_count; i++) {
		const struct recorded_line *line = &recording->lines.at[frame->first_line + i];

		if (strings[line->function] || strings[line->file])
			return true;
	}
	return strings[recording->modules.at[frame->module].path];
}

static void suppress(uint64_t *values)
{
	static const enum recorded_value moved[] = {VALUE_LEAKED_BLOCKS, VALUE_POSSIBLE_BLOCKS, VALUE_UNSCANNED_BLOCKS};

	/* Blocks, then the bytes that follow them. */
	for (size_t unit = 0; unit < 2; unit++) {
		for (size_t i = 0; i < sizeof moved / sizeof *moved; i++) {
			values[VALUE_SUPPRESSED_BLOCKS + unit] += values[moved[i] + unit];
			values[moved[i] + unit] = 0;
		}
		values[VALUE_INDIRECT_BLOCKS + unit] = 0;
	}
}

void suppressions_apply(const struct suppressions *suppressions, struct recording *recording)
{
	bool *strings = allocate(recording->strings.count, sizeof *strings);
	bool *stacks = allocate(recording->stacks.count, sizeof *stacks);

	for (size_t i = 1; i < recording->strings.count; i++)
		for (size_t pattern = 0; pattern < suppressions->patterns.count && !strings[i]; pattern++)
			strings[i] = matches(suppressions->patterns.at[pattern], recording->strings.at[i]);
	for (size_t i = 1; i < recording->stacks.count; i++) {
		const struct recorded_stack *stack = &recording->stacks.at[i];

		stacks[i] =
			stacks[stack->caller] || frame_matches(recording, strings, &recording->frames.at[stack->frame]);
	}
	for (size_t i = 0; i < recording->entries.count; i++)
		if (stacks[recording->entries.at[i].stack])
			suppress(recording->entries.at[i].values);
	free(stacks);
	free(strings);
}
