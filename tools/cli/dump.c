#include "cli/command.h"
#include "common/memory.h"
#include "common/message.h"
#include "common/text.h"
#include "core/table/format.h"
#include "tables/compile/stored.h"
#include "tables/rows/rows.h"
#include "tables/rows/rule_text.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

static const char help[] =
	"usage: fastunwind dump ELF|TABLE\n"
	"\n"
	"Prints a table's rows: a range of addresses, and how to find the caller from there. For an ELF file it takes\n"
	"the table that a program would (embedded, on FASTUNWIND_PATH or in the default folder), or else compiles one.\n"
	"\n"
	"Example:\n"
	"  fastunwind dump ./app | grep derived\n";

static void print_heading(const struct stored_table *stored, const struct machine *machine, size_t row_count)
{
	const struct table *table = &stored->table;
	const struct identity identity = identity_of_table(table);
	char *id = identity_text(&identity);

	fputs("# ", stdout);
	print_text(stdout, stored->name);
	printf("\n# version %d, %s, %s %s\n", TABLE_VERSION, machine->name,
	       identity.is_build_id ? "build id" : "content hash", id);
	printf("# %zu rows, %" PRIu32 " rules, %zu bytes\n", row_count, table->rule_count, table->size);
	free(id);
}

static bool print_table(const struct stored_table *stored)
{
	const struct machine *machine = machine_for(stored->table.elf_machine);
	struct rows rows;

	if (!machine) {
		message("%s is for another machine; use the fastunwind that made it", stored->name);
		return false;
	}
	rows_of_table(&stored->table, &rows);
	print_heading(stored, machine, rows.count ? rows.count - 1 : 0);
	for (size_t i = 0; i + 1 < rows.count; i++) {
		printf("%08" PRIx64 "-%08" PRIx64 "  ", rows.items[i].start, rows.items[i + 1].start);
		print_rule(stdout, machine, rows.items[i].rule);
		putchar('\n');
	}
	rows_free(&rows);
	return true;
}

static bool compile_now(struct stored_table *stored, const char *path)
{
	struct compiled_table compiled;

	if (compile_file(path, NULL, &compiled) != COMPILE_DONE)
		return false;
	stored->data = compiled.data;
	stored->name = format_string("%s, compiled just now: it has no stored table", path);
	return fuw_table_open(&stored->table, compiled.data, compiled.size) == TABLE_OK;
}

static bool load_for_module(struct stored_table *stored, const char *path)
{
	struct source source;
	bool is_loaded = source_open(&source, path, NULL) == COMPILE_DONE;

	if (is_loaded) {
		const enum stored_status status = stored_find(stored, &source);

		is_loaded = status == STORED_ABSENT ? compile_now(stored, path)
						    : status == STORED_OK && stored_is_for(stored, &source);
	}
	source_close(&source);
	return is_loaded;
}

static int run(int argc, char **argv)
{
	static const struct option long_options[] = {{"help", no_argument, NULL, 'h'}, {0}};
	const int option = getopt_long(argc, argv, ":h", long_options, NULL);

	if (option != -1)
		return other_option(&dump_command, option, argv);
	if (argc - optind != 1)
		return usage_error(&dump_command, "name one table, program or shared library");

	const char *path = argv[optind];
	struct stored_table stored = {0};
	const bool is_loaded = is_table_file(path) ? stored_read(&stored, path, false) : load_for_module(&stored, path);
	const bool is_printed = is_loaded && print_table(&stored);

	stored_free(&stored);
	return is_printed ? STATUS_OK : STATUS_FAILED;
}

const struct command dump_command = {"dump", "print the rows of a table", help, run};
