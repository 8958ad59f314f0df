/* The files behind a session's modules: their tables in the user's cache, and the names of their frames. */
#ifndef FUW_SESSION_MODULES_H
#define FUW_SESSION_MODULES_H

#include "recording/recording.h"

/* A zeroed one is empty. */
struct module_files {
	char *cache; /* the folder for tables, or NULL */
	RECORDED(struct module_file) files;
	struct index index;
};

/* Makes the cache folder. Gives the value for FASTUNWIND_PATH, to be freed, or NULL after a note. */
char *module_files_open_cache(struct module_files *files, struct recording *recording);

/* Keeps the file open, so that its frames get names even if the command deletes or replaces it. */
void module_files_add(struct module_files *files, struct recording *recording, const char *path, bool needs_table);

/* Gives every frame its functions, files and lines. */
void module_files_name_frames(const struct module_files *files, struct recording *recording);

void module_files_free(struct module_files *files);

#endif
