/* Allocation for the commands: running out of memory ends the program with a message. */
#ifndef FUW_COMMON_MEMORY_H
#define FUW_COMMON_MEMORY_H

#include <stddef.h>
#include <stdio.h>

_Noreturn void out_of_memory(void);

/* Zeroed. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Gives the array, perhaps moved, with room for at least `needed` items. It doubles, and leaves new room unset. */
void *reserve(void *array, size_t *capacity, size_t needed, size_t size) __attribute__((returns_nonnull));

char *format_string(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A stream that writes to a string. Closing it gives the string, to be freed. */
struct text_buffer {
	FILE *stream;
	char *text;
	size_t size, capacity;
};

FILE *text_buffer_open(struct text_buffer *buffer) __attribute__((returns_nonnull));
char *text_buffer_close(struct text_buffer *buffer) __attribute__((returns_nonnull));

#endif
