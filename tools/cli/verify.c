#include "tables/compile/verify.h"

#include "cli/command.h"
#include "common/message.h"
#include "common/text.h"
#include "tables/compile/stored.h"
#include "tables/derive/derive.h"

#include <getopt.h>

static const char help[] =
	"usage: fastunwind verify [--sysroot DIR] ELF [TABLE]\n"
	"       fastunwind verify --derive ELF\n"
	"\n"
	"Holds a table against libdwarf's reading of the file, at every row, and prints the first differences.\n"
	"Without TABLE it takes the one that a program would: embedded, on FASTUNWIND_PATH or in the default folder.\n"
	"\n"
	"  --derive       instead, hold the file's CFI against its machine code; see fastunwind-derive(7)\n"
	"  --sysroot DIR  look for debug files under DIR\n"
	"\n"
	"Example:\n"
	"  fastunwind compile -o app.fuw ./app\n"
	"  fastunwind verify ./app app.fuw\n";

static void print_verdict(const struct source *source, const struct stored_table *stored, const struct verdict *verdict)
{
	print_text(stdout, source->path);
	fputs(": ", stdout);
	print_text(stdout, stored->name);
	printf(": %zu rows in %zu functions checked, %zu difference%s", verdict->rows, verdict->functions,
	       verdict->differences, verdict->differences == 1 ? "" : "s");
	if (verdict->unchecked_functions)
		printf("; %zu functions unchecked, which libdwarf cannot read", verdict->unchecked_functions);
	if (verdict->irregular_rows)
		printf("; %zu rows unchecked, whose CFI is not valid DWARF", verdict->irregular_rows);
	if (verdict->sourceless_rows)
		printf("; %zu rows unchecked, whose .debug_frame is gone", verdict->sourceless_rows);
	if (verdict->go_rows)
		printf("; %zu rows held against .gopclntab", verdict->go_rows);
	if (verdict->derived_rows)
		printf("; %zu derived rows, which have no CFI", verdict->derived_rows);
	putchar('\n');
}

static bool load_table(struct stored_table *stored, const struct source *source, const char *table_path)
{
	if (table_path)
		return stored_read(stored, table_path, false);

	const enum stored_status status = stored_find(stored, source);

	if (status == STORED_ABSENT)
		message("%s has no table, inside it, on FASTUNWIND_PATH or in %s; name one, or run `fastunwind compile`",
			source->path, FUW_TABLE_DIR);
	return status == STORED_OK;
}

static bool table_holds(struct source *source, const char *table_path)
{
	struct stored_table stored;
	struct verdict verdict;
	bool holds = load_table(&stored, source, table_path) && stored_is_for(&stored, source);

	if (holds) {
		verify_table(source, &stored.table, stdout, &verdict);
		print_verdict(source, &stored, &verdict);
		holds = !verdict.differences;
	}
	stored_free(&stored);
	return holds;
}

static bool cfi_holds(struct source *source)
{
	if (!source->eh_frame.frames.size)
		source_find_debug_frame(source);
	source_read_functions(source);
	if (!source->function_count) {
		message("%s has no unwind data to check; `fastunwind dump` shows the derived rules", source->path);
		return false;
	}

	const struct cfi *cfi = source->eh_frame.index ? &source->eh_frame : &source->debug_frame;

	return derive_compare(source->path, &source->image, cfi, stdout) == 0;
}

static int run(int argc, char **argv)
{
	static const struct option long_options[] = {
		{"derive", no_argument, NULL, 'd'},
		{"sysroot", required_argument, NULL, 's'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct compile_options options = {0};
	struct source source;
	bool derives = false;

	for (int option; (option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1;) {
		if (option == 'd')
			derives = true;
		else if (option == 's')
			options.sysroot = optarg;
		else
			return other_option(&verify_command, option, argv);
	}
	if (optind == argc || argc - optind > (derives ? 1 : 2))
		return usage_error(&verify_command, "name one program or shared library%s",
				   derives ? "" : ", and perhaps its table");
	if (is_table_file(argv[optind]))
		return usage_error(&verify_command, "%s is a table; name its program or library first", argv[optind]);

	const bool holds = source_open(&source, argv[optind], &options) == COMPILE_DONE &&
			   (derives ? cfi_holds(&source) : table_holds(&source, argv[optind + 1]));

	source_close(&source);
	return holds ? STATUS_OK : STATUS_FAILED;
}

const struct command verify_command = {"verify", "check a table against libdwarf, or CFI against the code", help, run};
