/* A pipe can be read once, but the command runs twice. These put a copy in memory in a pipe's place. */
#ifndef FUW_TABLES_LINK_REPLAY_H
#define FUW_TABLES_LINK_REPLAY_H

#include <stdbool.h>

/* For arguments such as /dev/fd/63 and @/dev/fd/63, which a shell's <(...) makes. Reports failures. */
bool replay_arguments(char *const *argv);

/* Whether an argument is a pipe that could not be replaced, on which a second run would wait for ever. */
bool has_named_pipe(char *const *argv);

/* Call it before each run. Reports failures. */
bool replay_standard_input(void);

#endif
