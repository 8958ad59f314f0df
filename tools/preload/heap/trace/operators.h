/* C++'s operator new and operator delete, in all their forms. */
#ifndef FUW_PRELOAD_HEAP_TRACE_OPERATORS_H
#define FUW_PRELOAD_HEAP_TRACE_OPERATORS_H

/* Looks for the definitions that ours hide. */
void operators_find(void);

#endif
