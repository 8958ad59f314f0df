/* Running a link command so that its output holds its own table. */
#ifndef FUW_TABLES_LINK_LINK_H
#define FUW_TABLES_LINK_LINK_H

/* argv ends with NULL. Gives the exit status, unless the command replaces this process or a signal ends both. */
int link_with_table(char **argv);

#endif
