#include "symbolize/digits.h"

#include <ctype.h>

bool parse_digits(const char *text, size_t length, unsigned base, uint64_t *number)
{
	const size_t first = base == 16 && length > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? 2 : 0;

	*number = 0;
	for (size_t i = first; i < length; i++) {
		const int letter = tolower((unsigned char)text[i]);
		const unsigned digit = (unsigned)(isdigit(letter) ? letter - '0' : letter - 'a' + 10);

		if (!isxdigit(letter) || digit >= base || *number > (UINT64_MAX - digit) / base)
			return false;
		*number = *number * base + digit;
	}
	return length > 0;
}
