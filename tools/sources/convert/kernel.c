#include "sources/convert/kernel.h"

#include <stdlib.h>
#include <string.h>

#define KERNEL_NAME "[kernel]"

/* No function of the kernel is this long. */
enum { LONGEST_FUNCTION = 1 << 20 };

struct kernel_symbol {
	uint64_t address;
	uint32_t name; /* a position in the text */
	uint32_t rank; /* of the names for one address, the lowest is shown */
};

static int compare_symbols(const void *one, const void *other)
{
	const struct kernel_symbol *a = one, *b = other;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return a->name < b->name ? -1 : a->name > b->name;
}

/* A line is "ADDRESS TYPE NAME", perhaps with a module after it. Addresses that we may not see are 0. */
static void take_line(struct kernel_names *kernel, char *line, uint64_t *shift)
{
	char *rest;
	const uint64_t address = strtoull(line, &rest, 16);

	if (!address || *rest != ' ' || !rest[1] || rest[2] != ' ')
		return;

	char *name = rest + 3;
	const size_t length = strcspn(name, " \t\r\n");

	name[length] = '\0';
	if (kernel->anchor && strcmp(name, kernel->anchor) == 0)
		*shift = kernel->anchor_address - address;
	/* The padding before each function has a symbol, and never runs. */
	if (!strchr("tTwW", rest[1]) || strncmp(name, "__pfx_", 6) == 0 || kernel->text.count > INT32_MAX)
		return;

	const uint32_t rank = (uint32_t)strspn(name, "_") + (rest[1] == 'T' ? 0 : 16);
	const struct kernel_symbol *last =
		kernel->symbols.count ? &kernel->symbols.at[kernel->symbols.count - 1] : NULL;

	if (last && last->address == address && last->rank < rank)
		return;
	kernel->is_unsorted |= last && last->address > address;
	APPEND(kernel->symbols, (struct kernel_symbol){address, (uint32_t)kernel->text.count, rank});
	kernel->text.at = reserve(kernel->text.at, &kernel->text.capacity, kernel->text.count + length + 1, 1);
	memcpy(kernel->text.at + kernel->text.count, name, length + 1);
	kernel->text.count += length + 1;
}

static void read_list(struct kernel_names *kernel)
{
	FILE *file = kernel->list ? fopen(kernel->list, "re") : NULL;
	uint64_t shift = 0;
	char line[1024], buffer[1 << 14];

	if (!file)
		return;
	/* A file in /proc would get a buffer of 1 KiB. */
	setvbuf(file, buffer, _IOFBF, sizeof buffer);
	while (fgets(line, sizeof line, file))
		take_line(kernel, line, &shift);
	fclose(file);
	if (shift && kernel->must_not_move) {
		free(kernel->list);
		kernel->list = NULL;
		kernel->symbols.count = 0;
	}
	for (size_t i = 0; i < kernel->symbols.count; i++)
		kernel->symbols.at[i].address += shift;
	if (kernel->symbols.count && kernel->is_unsorted)
		qsort(kernel->symbols.at, kernel->symbols.count, sizeof *kernel->symbols.at, compare_symbols);
}

bool kernel_has_names(struct kernel_names *kernel, struct recording *recording)
{
	if (kernel->is_read)
		return kernel->symbols.count;
	kernel->is_read = true;
	read_list(kernel);
	if (!kernel->list)
		recording_note(recording,
			       "the kernel's frames have no names: another kernel runs here, and perf's cache "
			       "lacks that one's; run `perf archive` where it was recorded");
	else if (!kernel->symbols.count)
		recording_note(
			recording,
			"the kernel's frames have no names: %s shows no addresses; set kernel.kptr_restrict to 0, "
			"or run as root",
			kernel->list);
	return kernel->symbols.count;
}

static const char *name_at(const struct kernel_names *kernel, uint64_t address)
{
	const struct kernel_symbol *symbols = kernel->symbols.at;
	size_t low = 0, high = kernel->symbols.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address - symbols[low - 1].address < LONGEST_FUNCTION ? kernel->text.at + symbols[low - 1].name
									    : KERNEL_NAME;
}

uint32_t kernel_frame(struct kernel_names *kernel, struct recording *recording, uint64_t address)
{
	const uint32_t at = index_intern(&kernel->frame_index, address, 0, kernel->frames.count);

	if (at == kernel->frames.count) {
		const uint32_t module = recording_module_of_kind(recording, CODE_KERNEL, KERNEL_NAME);

		APPEND(kernel->frames, recording_named_frame(recording, module, name_at(kernel, address), "", 0));
	}
	return kernel->frames.at[at];
}

void kernel_names_free(struct kernel_names *kernel)
{
	free(kernel->list);
	free(kernel->anchor);
	free(kernel->symbols.at);
	free(kernel->text.at);
	free(kernel->frames.at);
	index_free(&kernel->frame_index);
}
