/* Which FDE speaks for each address of a source. */
#include "common/memory.h"
#include "tables/compile/source.h"
#include "tables/runtimes/go.h"

#include <stdlib.h>

static struct cfi_index_entry *ensure_index(struct cfi *cfi)
{
	if (cfi->index)
		return NULL;

	const size_t count = fuw_cfi_build_index(cfi, NULL, 0);
	struct cfi_index_entry *entries = allocate(count + 1, sizeof *entries);

	fuw_cfi_build_index(cfi, entries, count);
	return entries;
}

static int compare_functions(const void *left, const void *right)
{
	const struct cfi_function *a = &((const struct source_function *)left)->fde;
	const struct cfi_function *b = &((const struct source_function *)right)->fde;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->fde_address > b->fde_address) - (a->fde_address < b->fde_address);
}

size_t source_function_after(const struct source *source, uint64_t address)
{
	size_t low = 0, high = source->function_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (source->functions[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void source_read_go(struct source *source)
{
	go_rules(&source->image, &source->go);
}

bool source_has_go_in(const struct source *source, uint64_t start, uint64_t end)
{
	size_t low = 0, high = source->go.row_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (source->go.rows[middle].end <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < source->go.row_count && source->go.rows[low].start < end;
}

static bool is_taken(const struct source *source, const struct cfi_function *fde)
{
	const size_t next = source_function_after(source, fde->start);

	return (next < source->function_count && source->functions[next].fde.start < fde->end) ||
	       source_has_go_in(source, fde->start, fde->end);
}

/* Where FDEs overlap, the later start wins, as in a capture's search. */
static void sort_and_clip(struct source *source, size_t count)
{
	struct source_function *functions = source->functions;

	qsort(functions, count, sizeof *functions, compare_functions);
	source->function_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && functions[i].end > functions[i + 1].fde.start)
			functions[i].end = functions[i + 1].fde.start;
		if (functions[i].end > functions[i].fde.start)
			functions[source->function_count++] = functions[i];
	}
}

static void add_functions(struct source *source, const struct cfi *cfi)
{
	size_t count = source->function_count;
	uint64_t image_start, image_end;
	struct cfi_function fde;

	fuw_image_span(&source->image, &image_start, &image_end);
	for (size_t i = 0; i < cfi->index_count; i++) {
		if (fuw_cfi_function_in_index(cfi, i, &fde) != CFI_OK)
			source->damaged_count++;
		else if (fde.start < fde.end && fuw_image_is_code(&source->image, fde.start) && !is_taken(source, &fde))
			source->functions[count++] =
				(struct source_function){fde, cfi, fde.end < image_end ? fde.end : image_end};
	}
	sort_and_clip(source, count);
}

static void load_debug_frame(struct source *source)
{
	struct elf_file *file = source->debug_frame_file;
	const struct bytes bytes = fuw_elf_contents(file, fuw_elf_section(file, ".debug_frame"));
	uint64_t start, end;

	/* It has no address. One amid the code keeps that within reach of the index's 32-bit offsets. */
	fuw_image_span(&source->image, &start, &end);
	source->debug_frame = (struct cfi){.frames = {bytes.data, bytes.size, start + (end - start) / 2},
					   .elf_machine = source->image.elf_machine,
					   .is_debug_frame = true};
	source->damaged_count += !bytes.size;
}

void source_read_functions(struct source *source)
{
	if (source->debug_frame_file)
		load_debug_frame(source);
	source->eh_frame_index = ensure_index(&source->eh_frame);
	source->debug_frame_index = ensure_index(&source->debug_frame);
	source->functions =
		allocate(source->eh_frame.index_count + source->debug_frame.index_count + 1, sizeof *source->functions);
	add_functions(source, &source->eh_frame);
	if (source->debug_frame.index_count)
		add_functions(source, &source->debug_frame);
}
