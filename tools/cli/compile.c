#include "cli/command.h"
#include "common/message.h"
#include "common/output.h"
#include "tables/compile/batch.h"
#include "tables/compile/stored.h"

#include <getopt.h>

static const char help[] =
	"usage: fastunwind compile [--deps] [--sysroot DIR] [--force] [--dir DIR] ELF|FOLDER...\n"
	"       fastunwind compile [--force] -o FILE ELF\n"
	"\n"
	"Makes an unwind table for each program or shared library, and for each one in a folder.\n"
	"\n"
	"  --dir DIR          write DIR/BUILD-ID.fuw. The default is the first folder of FASTUNWIND_PATH, or else\n"
	"                     " FUW_TABLE_DIR "\n"
	"  -o, --output FILE  write the one table to FILE\n"
	"  --deps             also take every library that is loaded with each file, without running it\n"
	"  --sysroot DIR      look for libraries and debug files under DIR, the root of an image\n"
	"  --force            rebuild tables that are up to date, and accept a file that has no unwind data\n"
	"\n"
	"Example:\n"
	"  fastunwind compile --deps --dir tables ./app\n"
	"  FASTUNWIND_PATH=tables ./app\n";

/* NULL when they are sound. */
static const char *fault_in_arguments(const struct batch_options *options, char *const *inputs, size_t count)
{
	if (!count)
		return "name a program, a shared library or a folder";
	if ((options->folder && !*options->folder) || (options->file && !*options->file))
		return "the name of the output is empty";
	if (!options->file)
		return NULL;
	if (options->folder)
		return "give either --dir or -o";
	if (count > 1 || options->with_dependencies || is_folder(inputs[0]))
		return "-o is for one table; use --dir for several";
	if (is_folder(options->file))
		return "-o names a folder; use --dir for that";
	return would_replace(options->file, inputs[0]) ? "-o names the input, which would be lost" : NULL;
}

static bool prepare_folder(const char *folder)
{
	if (make_folders(folder))
		return true;
	message("--dir names the folder for tables; FASTUNWIND_PATH makes programs look there");
	return false;
}

static int compile_inputs(struct batch_options options, char *const *inputs, size_t count)
{
	const char *fault = fault_in_arguments(&options, inputs, count);
	struct path_list folders = {0};

	if (fault)
		return usage_error(&compile_command, "%s", fault);
	if (options.sysroot && !is_folder(options.sysroot))
		return usage_error(&compile_command, "the sysroot %s is not a folder", options.sysroot);
	list_table_folders(&folders);

	const bool is_default = !options.folder && !options.file;

	if (is_default)
		options.folder = folders.paths[0];

	const bool is_ready =
		options.file || (is_default ? prepare_folder(options.folder) : make_folders(options.folder));
	const bool is_done = is_ready && compile_batch(inputs, count, &options);

	path_list_free(&folders);
	return is_done ? STATUS_OK : STATUS_FAILED;
}

static int run(int argc, char **argv)
{
	static const struct option long_options[] = {
		{"dir", required_argument, NULL, 'd'},
		{"output", required_argument, NULL, 'o'},
		{"deps", no_argument, NULL, 'D'},
		{"sysroot", required_argument, NULL, 's'},
		{"force", no_argument, NULL, 'f'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct batch_options options = {0};

	for (int option; (option = getopt_long(argc, argv, ":ho:", long_options, NULL)) != -1;) {
		if (option == 'd')
			options.folder = optarg;
		else if (option == 'o')
			options.file = optarg;
		else if (option == 'D')
			options.with_dependencies = true;
		else if (option == 's')
			options.sysroot = optarg;
		else if (option == 'f')
			options.force = true;
		else
			return other_option(&compile_command, option, argv);
	}
	return compile_inputs(options, argv + optind, (size_t)(argc - optind));
}

const struct command compile_command = {"compile", "make unwind tables for programs and libraries", help, run};
