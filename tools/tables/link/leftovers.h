/* Files that must not outlive a failure, or a signal that ends this process. */
#ifndef FUW_TABLES_LINK_LEFTOVERS_H
#define FUW_TABLES_LINK_LEFTOVERS_H

enum leftover { LEFTOVER_OUTPUT, LEFTOVER_ROOM, LEFTOVER_COUNT };

/* The path is not copied. NULL means that the file is to stay. */
void leftover_set(enum leftover which, const char *path);

/* Signal-safe. */
void leftovers_remove(void);

#endif
