/* Where a system's loader looks for a library when the program names no place. */
#ifndef FUW_TABLES_COMPILE_LOADER_FOLDERS_H
#define FUW_TABLES_COMPILE_LOADER_FOLDERS_H

#include "tables/compile/paths.h"

/* root is as for resolve_in_root(), and each folder starts with it. cpu is "x86_64" or "aarch64". */
void list_loader_folders(const char *root, const char *cpu, bool is_musl, struct path_list *folders);

#endif
