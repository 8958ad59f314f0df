/* The second link moves each section of code as a whole, so the first link's table need not be compiled again. */
#ifndef FUW_TABLES_LINK_MOVE_H
#define FUW_TABLES_LINK_MOVE_H

#include "tables/link/linked.h"

/* The room that a table of this size needs after it has been moved. */
size_t room_for(size_t table_size);

/* False when the two differ in more than where their sections lie. The table is then of no use. */
bool move_table(struct compiled_table *table, const struct linked *from, const struct linked *to);

#endif
