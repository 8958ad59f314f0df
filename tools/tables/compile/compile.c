#include "tables/compile/compile.h"

#include "common/memory.h"
#include "common/message.h"
#include "common/output.h"
#include "core/base/hash.h"
#include "core/table/format.h"
#include "tables/compile/collect.h"
#include "tables/compile/encode.h"
#include "tables/compile/stored.h"

#include <stdlib.h>
#include <sys/stat.h>

/* Raise it when the same file gives other rules within one release, so that cached tables are made again. */
enum { COMPILER_REVISION = 3 };

/* A later release may find better rules, and a build id that was given by hand may stay while the code changes. */
static uint64_t source_hash(const struct image *file)
{
	uint64_t hash = fuw_hash(PACKAGE_VERSION, sizeof PACKAGE_VERSION, COMPILER_REVISION);
	size_t room = file->file_size;

	for (size_t i = 0; i < file->segment_count; i++) {
		const Elf64_Phdr *segment = &file->segments[i];

		/* The room keeps segments that overlap from making this quadratic. */
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || segment->p_offset > file->file_size ||
		    segment->p_filesz > file->file_size - segment->p_offset || segment->p_filesz > room)
			continue;
		room -= segment->p_filesz;

		/* Stripping changes the ELF header, which may share a segment with the code. */
		const size_t skipped =
			segment->p_offset || segment->p_filesz < sizeof(Elf64_Ehdr) ? 0 : sizeof(Elf64_Ehdr);

		hash = fuw_hash(file->file + segment->p_offset + skipped, segment->p_filesz - skipped,
				hash ^ segment->p_vaddr);
	}
	return hash ^ fuw_image_fingerprint(file);
}

static enum compile_result refuse_without_rules(const struct source *source)
{
	if (source->damaged_count)
		return source_refuse(source, COMPILE_FAILED,
				     "has no unwind data that is undamaged; copy or build it again");
	return source_refuse(source, COMPILE_SKIPPED, "has no unwind data; build it with -fasynchronous-unwind-tables");
}

static enum compile_result encode_rows(const struct source *source, const struct rows *rows,
				       struct compiled_table *table)
{
	const struct table_label label = {
		.identity = source->identity,
		.source_hash = source_hash(&source->image),
		.elf_machine = source->image.elf_machine,
		.sources = (uint8_t)((source->debug_frame.frames.size ? TABLE_HAS_DEBUG_FRAME : 0) |
				     (source->go.row_count ? TABLE_HAS_GO_ROWS : 0)),
		.fingerprint = fuw_image_fingerprint(&source->image)};

	if (!rows->count || (source->damaged_count && !table->cfi_bytes))
		return refuse_without_rules(source);
	if (!encode_table(rows, &label, table))
		return source_refuse(
			source, COMPILE_FAILED,
			"exceeds a table's limits (4 GiB of code, 2 million rules); it can run without one");
	if (source->damaged_count && !source->options->quiet_errors)
		message("warning: %s has damaged or unsupported unwind data, which was left out (entries: %zu)",
			source->path, source->damaged_count);
	return COMPILE_DONE;
}

static enum compile_result compile_source(struct source *source, struct compiled_table *table)
{
	struct rows rows = {0};

	source_read_go(source);
	if (source->options->needs_cfi && !source->eh_frame.frames.size && !source->debug_frame_file &&
	    !source->go.row_count)
		return source_refuse(source, COMPILE_SKIPPED,
				     "has no unwind data; build it with -fasynchronous-unwind-tables, or give --force "
				     "to take all rules from its machine code");
	table->unwind_bytes = source->unwind_bytes;
	source_read_functions(source);
	collect_rows(source, &rows, table);

	const enum compile_result result = encode_rows(source, &rows, table);

	rows_free(&rows);
	return result;
}

/* Closes the source, whose opening gave that result. */
static enum compile_result compile_in_memory(struct source *source, enum compile_result result,
					     struct compiled_table *table)
{
	*table = (struct compiled_table){0};
	if (result == COMPILE_DONE) {
		source_find_debug_frame(source);
		result = compile_source(source, table);
	}
	source_close(source);
	return result;
}

enum compile_result compile_file(const char *path, const struct compile_options *options, struct compiled_table *table)
{
	struct source source;

	return compile_in_memory(&source, source_open(&source, path, options), table);
}

enum compile_result compile_bytes(const char *name, const void *bytes, size_t size,
				  const struct compile_options *options, struct compiled_table *table)
{
	struct source source;

	return compile_in_memory(&source, source_copy(&source, name, (struct bytes){bytes, size}, options), table);
}

enum compile_result compile_generated(struct section code, struct rule elsewhere, struct compiled_table *table)
{
	const struct table_label label = {.elf_machine = EM_X86_64};
	struct derivation derivation;
	struct rows rows = {0};

	*table = (struct compiled_table){0};
	if (!code.size || code.size > GENERATED_SIZE_MAX || code.size > UINT64_MAX - code.address)
		return COMPILE_SKIPPED;
	derive_function(code, &derivation);
	rows_add(&rows, code.address, elsewhere);
	for (size_t i = 0; i < derivation.row_count; i++) {
		const struct derived_row *row = &derivation.rows[i];

		rows_add(&rows, row->start, row->rule.kind == RULE_NONE ? elsewhere : row->rule);
		rows_add(&rows, row->end, elsewhere);
	}
	rows_add(&rows, code.address + code.size, (struct rule){0});
	table->derived_bytes = derivation.derived_bytes;
	table->unknown_bytes = derivation.unknown_bytes;

	const bool has_rules = rows.count && encode_table(&rows, &label, table);

	rows_free(&rows);
	derivation_free(&derivation);
	return has_rules ? COMPILE_DONE : COMPILE_SKIPPED;
}

/* A table made with .debug_frame is better than what a stripped copy gives, so that copy leaves it alone. */
static bool is_up_to_date(const struct source *source, const char *table_path)
{
	struct stored_table stored = {0};
	struct stat status;
	const bool is_current =
		!source->options->force && stat(table_path, &status) == 0 && S_ISREG(status.st_mode) &&
		stored_read(&stored, table_path, true) && stored.table.elf_machine == source->image.elf_machine &&
		fuw_table_is_for(&stored.table, &source->identity) &&
		table_header(&stored.table)->source_hash == source_hash(&source->image) &&
		(!source->debug_frame_file || table_header(&stored.table)->flags & TABLE_HAS_DEBUG_FRAME);

	stored_free(&stored);
	return is_current;
}

static bool write_table(const char *path, const struct compiled_table *table)
{
	struct output output;

	if (!output_open(&output, path))
		return false;
	fwrite(table->data, 1, table->size, output.stream);
	return output_commit(&output);
}

static enum compile_result refresh_table(struct source *source, const char *table_path, struct compiled_table *table)
{
	source_find_debug_frame(source);
	if (is_up_to_date(source, table_path))
		return COMPILE_UP_TO_DATE;

	enum compile_result result = compile_source(source, table);

	if (result == COMPILE_DONE && !write_table(table_path, table))
		result = COMPILE_FAILED;
	free(table->data);
	table->data = NULL;
	return result;
}

enum compile_result compile_and_write(const char *path, const char *folder, const char *file,
				      const struct compile_options *options, char **table_path,
				      struct compiled_table *figures)
{
	struct source source;
	enum compile_result result = source_open(&source, path, options);

	*table_path = NULL;
	*figures = (struct compiled_table){0};
	if (result == COMPILE_DONE) {
		*table_path = folder ? table_path_in(folder, &source.identity) : format_string("%s", file);
		result = refresh_table(&source, *table_path, figures);
	}
	source_close(&source);
	return result;
}

enum compile_result compile_into_folder(const char *path, const char *folder, const struct compile_options *options)
{
	struct compiled_table figures;
	char *table_path;
	const enum compile_result result = compile_and_write(path, folder, NULL, options, &table_path, &figures);

	free(table_path);
	return result;
}
