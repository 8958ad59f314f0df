#include "tables/derive/v8.h"

#include "tables/derive/gaps.h"

#include <string.h>

/* node has over 500 such prologues in 1.7 MB. */
enum { SMALLEST_BLOB = 1 << 18, ENOUGH_PROLOGUES = 64 };

bool holds_v8_builtins(struct section code)
{
	/* push %rbp; mov %rsp, %rbp; then the context, the function and the number of arguments: %rsi, %rdi, %rax */
	static const uint8_t prologue[] = {0x55, 0x48, 0x89, 0xe5, 0x56, 0x57, 0x50};

	if (code.size < SMALLEST_BLOB)
		return false;
	for (size_t count = 0; count < ENOUGH_PROLOGUES; count++) {
		const uint8_t *found = memmem(code.data, code.size, prologue, sizeof prologue);

		if (!found)
			return false;
		code = bytes_after(code, (size_t)(found - code.data) + sizeof prologue);
	}
	return true;
}
