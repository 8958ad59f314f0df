/* Our readers of names: perf maps, jitdumps, Go's table, stubs and labels; and the shortening of names. */
#include "symbols/elf_names.h"
#include "symbols/go_table.h"
#include "symbols/jit_formats.h"
#include "symbols/shorten.h"

#include <stdlib.h>

static void read_generated(struct bytes bytes)
{
	struct jit_history history = {0};
	struct perf_map_reader map = {0};
	struct jitdump_reader dump = {0};
	struct jit_input input = {fuw_bytes_up_to(bytes, bytes.size / 2), 1, true};
	const struct jit_code *code;
	const char *source;
	uint32_t line;

	for (int part = 0; part < 2; part++) {
		if (fuw_is_jitdump(bytes))
			fuw_jitdump_read(&dump, &input, &history);
		else
			fuw_perf_map_read(&map, &input, &history);
		input.rest = fuw_bytes_from(bytes,
					    input.rest.data ? (size_t)(input.rest.data - bytes.data) : bytes.size / 2);
	}
	for (size_t i = 0; i < 100 && (code = fuw_history_code(&history, i)); i++) {
		if (!fuw_history_find(&history, code->start + code->size - 1, 0) || strlen(code->name) > bytes.size)
			abort();
		fuw_jit_line(code, code->start, &source, &line);
	}
	fuw_history_free(&history);
}

static void shorten(struct bytes bytes)
{
	char *name = strndup((const char *)bytes.data, bytes.size);

	fuw_shorten_name(name);
	free(name);
}

static void read_go(const struct image *image)
{
	struct go_function function;
	struct go_table table;
	struct go_place place;

	if (!fuw_go_open(&table, image))
		return;
	for (uint32_t i = 0; i < table.function_count && i < 32; i++) {
		if (!fuw_go_function(&table, i, &function))
			continue;
		for (struct go_values lines = fuw_go_values(&table, &function, function.lines);
		     fuw_go_next_value(&lines);)
			if (lines.start < function.start || lines.start >= lines.end || lines.end > function.end)
				abort();
		for (uint64_t address = function.end - 1; fuw_go_place(&table, &function, &address, &place);)
			if (!place.function)
				abort();
		fuw_go_function_at(&table, function.start, &function);
	}
}

static void read_names(struct elf_file *file)
{
	struct elf_names names;
	bool is_stub;

	for (size_t i = 0; i < file->section_count; i++)
		if (fuw_elf_contents_size(file, &file->sections[i]) >= 1 << 20)
			return;
	fuw_elf_names_start(&names, file);
	for (size_t i = 0; i < file->section_count && i < 64; i++)
		for (uint64_t offset = 0; offset < 48; offset += 7)
			fuw_elf_other_name(&names, file->sections[i].header.sh_addr + offset, &is_stub);
	fuw_elf_names_free(&names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct bytes bytes = {data, size};
	struct elf_file *file;
	struct image image;

	if (fuw_image_from_file(&image, data, size))
		read_go(&image);
	if (fuw_elf_copy("input", bytes, &file) == 0) {
		read_names(file);
		fuw_elf_close(file);
	} else if (size) {
		read_generated(bytes);
		shorten(bytes);
	}
	return 0;
}
