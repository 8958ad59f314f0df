/* The compiler and the search for libraries. The bytes are both the program and its sysroot's ld.so.conf. */
#include "tables/compile/compile.h"

#include "tables/compile/loader_folders.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char path[] = "root/etc/ld.so.conf";
	const struct compile_options options = {.sysroot = "root", .quiet_skips = true, .quiet_errors = true};
	struct compiled_table compiled;
	struct path_list list = {0};
	struct table table;

	mkdir("root", 0700);
	mkdir("root/etc", 0700);
	remove(path);

	FILE *stream = fopen(path, "w");

	if (!stream || fwrite(data, 1, size, stream) != size || fclose(stream) != 0)
		abort();
	if (compile_file(path, &options, &compiled) == COMPILE_DONE &&
	    (fuw_table_open(&table, compiled.data, compiled.size) != TABLE_OK || !fuw_table_checksum_holds(&table)))
		abort();
	free(compiled.data);

	char *root = canonical_root("root");

	list_dependencies(path, root, true, &list);
	list_loader_folders(root, "x86_64", false, &list);
	path_list_free(&list);
	free(root);
	return 0;
}
