/* The search for leaks, as the process ends. It takes no lock and calls no allocator, so _exit() can run it too. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_AT_EXIT_H
#define FUW_PRELOAD_HEAP_SEARCH_AT_EXIT_H

/* From a constructor, so that the search comes after all destructors. */
void search_at_exit(void);

#endif
