/* What a compiler's command line says about linking. */
#ifndef FUW_TABLES_LINK_ARGUMENTS_H
#define FUW_TABLES_LINK_ARGUMENTS_H

#include <stdbool.h>

struct link_arguments {
	char **argv;
	char *output;
	bool may_link;	/* false when an option rules it out; otherwise only the output can tell */
	bool is_linker; /* the command is ld itself, not a compiler */
	bool reads_standard_input;
	bool lists_dependencies; /* the linker is given --dependency-file */
};

/* Looks into response files too. argv ends with NULL, and is kept. */
void link_arguments_read(struct link_arguments *arguments, char **argv);
void link_arguments_free(struct link_arguments *arguments);

/* The command, with these words for the linker added. Both lists end with NULL. Free only the array. */
char **link_arguments_with(const struct link_arguments *arguments, char *const *linker_words);

#endif
