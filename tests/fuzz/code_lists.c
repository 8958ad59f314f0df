/* The input is a process's memory, from address 0 on, and holds both lists of generated code. */
#include "target/code_lists.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

/* Beyond the input lies a sound list for GDB, whose one object is the input. */
enum { DESCRIPTOR = 1 << 20, ENTRY = DESCRIPTOR + 24, VARIABLES = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t read_memory(void *arg, uint64_t address, void *buffer, size_t size)
{
	const struct section *input = arg;
	const uint64_t list[] = {1, 0, ENTRY, 0, 0, 0, input->size};
	const struct section *part =
		address < DESCRIPTOR ? input : &(struct section){(const uint8_t *)list, sizeof list, DESCRIPTOR};
	const uint64_t skipped = address - part->address;

	if (skipped >= part->size)
		return 0;
	size = size < part->size - skipped ? size : part->size - skipped;
	memcpy(buffer, part->data + skipped, size);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct section input = {data, size, 0};
	struct code_lists lists = {0};

	code_lists_start(&lists, EM_X86_64, read_memory, &input);
	code_lists_add_gdb(&lists, DESCRIPTOR);
	code_lists_add_gdb(&lists, VARIABLES);
	code_lists_add_libgcc(&lists, 0, VARIABLES);
	code_lists_sort(&lists);
	for (size_t i = 0; i < lists.named.count; i++)
		if (lists.named.at[i].item + strlen(lists.names.at + lists.named.at[i].item) >= lists.names.count)
			abort();
	code_lists_free(&lists);
	return 0;
}
