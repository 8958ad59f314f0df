#include "common/text.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The length of the character at text, or 0 for a control character or bytes that are not UTF-8. */
static size_t printable_length(const uint8_t *text)
{
	static const uint32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};

	if (*text < 0x80)
		return *text >= ' ' && *text != 0x7f;
	if (*text < 0xc0 || *text >= 0xf8)
		return 0;

	const size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t code = *text & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3fU);
	}
	return code >= lowest[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

static void print_escaped(FILE *stream, const char *text, const char *special, bool json)
{
	for (const uint8_t *at = (const uint8_t *)text; *at;) {
		const uint8_t *run = at;

		for (size_t length; (length = printable_length(at)) && !(*special && strchr(special, *at));)
			at += length;
		fwrite(run, 1, (size_t)(at - run), stream);
		if (*at)
			fprintf(stream, json ? "\\u%04x" : "\\x%02x", *at++);
	}
}

void print_text(FILE *stream, const char *text)
{
	print_escaped(stream, text, "", false);
}

void print_json_string(FILE *stream, const char *text)
{
	if (!text) {
		fputs("null", stream);
		return;
	}
	fputc('"', stream);
	print_escaped(stream, text, "\"\\<", true);
	fputc('"', stream);
}

void print_shell_word(FILE *stream, const char *word)
{
	if (*word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%")]) {
		fputs(word, stream);
		return;
	}

	/* Not every shell knows $'...', so it is kept for words that need escapes. */
	const char *plain = word;

	while (*plain >= ' ' && *plain <= '~' && *plain != '\'')
		plain++;
	if (!*plain) {
		fprintf(stream, "'%s'", word);
		return;
	}
	fputs("$'", stream);
	print_escaped(stream, word, "'\\", false);
	fputc('\'', stream);
}

bool wants_colour(FILE *stream)
{
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fileno(stream)) && !(no_colour && *no_colour) && !(terminal && strcmp(terminal, "dumb") == 0);
}
