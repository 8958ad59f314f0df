/* Built without unwind data: what compilers make of switches, computed gotos, large frames and calls that never return.
 */
#include <alloca.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define FRAME static __attribute__((noinline))

void run_compiled(void);

static volatile int sink, never;

FRAME void touch(volatile char *bytes)
{
	bytes[0] = 1;
}

FRAME __attribute__((cold, noreturn)) void give_up(void)
{
	sink = 1;
	abort();
}

FRAME __attribute__((cold)) void rare(void)
{
	sink++;
}

FRAME int many_arguments(int count, ...)
{
	va_list arguments;
	int sum = 0;

	va_start(arguments, count);
	while (count--)
		sum += va_arg(arguments, int);
	va_end(arguments);
	return sum;
}

FRAME int grow(int size)
{
	char *bytes = alloca((size_t)size + 1), array[size + 1];

	touch(bytes);
	touch(array);
	return bytes[0] + array[0];
}

FRAME int aligned(void)
{
	_Alignas(64) char bytes[64];

	touch(bytes);
	return bytes[0];
}

FRAME int huge(void)
{
	char bytes[70000];

	touch(bytes);
	return bytes[0];
}

FRAME int recurse(int depth)
{
	if (never)
		give_up();
	return depth < 2 ? depth : recurse(depth - 1) * 3 + recurse(depth - 2);
}

FRAME int interpret(const unsigned char *program)
{
	static const void *const handlers[] = {&&stop, &&add, &&call};
	int total = 0;

	goto *handlers[*program++];
add:
	total += sink;
	goto *handlers[*program++];
call:
	total += recurse(2);
	goto *handlers[*program++];
stop:
	return total;
}

FRAME int by_value(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b + recurse(0);
}

FRAME int choose(int choice)
{
	char letters[] = "cab";

	switch (choice) {
	case 0:
		return many_arguments(9, 1, 2, 3, 4, 5, 6, 7, 8, sink) + 1;
	case 1:
		return grow(choice * 24 + never) + 2;
	case 2:
		return aligned();
	case 3:
		return huge() * 3;
	case 4:
		rare();
		return recurse(4 + never);
	case 5:
		return interpret((const unsigned char *)"\1\2\1" + never);
	case 6:
		qsort(letters, strlen(letters), 1, by_value);
		return letters[0];
	default:
		give_up();
	}
}

void run_compiled(void)
{
	for (int i = never; i < 7; i++)
		sink = choose(i);
}
