/* Tables that were made earlier: in a file, or inside a module. */
#ifndef FUW_TABLES_COMPILE_STORED_H
#define FUW_TABLES_COMPILE_STORED_H

#include "tables/compile/source.h"

struct stored_table {
	struct table table;
	uint8_t *data;
	char *name; /* for messages: its path, or where else it is from */
};

enum stored_status { STORED_OK, STORED_ABSENT, STORED_BAD };

/* Each checks the header and the checksum. Free the table whatever they give. */
bool stored_read(struct stored_table *stored, const char *path, bool quiet);

/* The table that a capture would find: embedded, on FASTUNWIND_PATH or in the default folder. Reports STORED_BAD. */
enum stored_status stored_find(struct stored_table *stored, const struct source *source);

/* Reports why not. */
bool stored_is_for(const struct stored_table *stored, const struct source *source);

void stored_free(struct stored_table *stored);

/* Whether the file starts like a table of any version. */
bool is_table_file(const char *path);

/* The folders that the runtime searches, in its order. Never empty. */
void list_table_folders(struct path_list *folders);

/* These two are for free(). */
char *table_path_in(const char *folder, const struct identity *identity);
char *identity_text(const struct identity *identity);

struct identity identity_of_table(const struct table *table);

#endif
