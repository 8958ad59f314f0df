#include "common/message.h"

#include "common/text.h"

#include <errno.h>
#include <stdarg.h>

void message(const char *format, ...)
{
	const int saved_errno = errno;
	char line[16384];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof line, format, arguments);
	va_end(arguments);
	flockfile(stderr);
	fputs("fastunwind: ", stderr);
	print_text(stderr, line);
	fputc('\n', stderr);
	funlockfile(stderr);
	errno = saved_errno;
}
