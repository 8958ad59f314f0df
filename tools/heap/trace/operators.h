/* C++'s operator new and operator delete, in all their forms. */
#ifndef FUW_HEAP_OPERATORS_H
#define FUW_HEAP_OPERATORS_H

/* Looks for the definitions that ours hide. */
void operators_find(void);

#endif
