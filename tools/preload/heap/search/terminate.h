/* A SIGTERM that the program does not handle ends it only after the search. The program cannot see our handler. */
#ifndef FUW_PRELOAD_HEAP_SEARCH_TERMINATE_H
#define FUW_PRELOAD_HEAP_SEARCH_TERMINATE_H

void search_at_termination(void);

/* For a thread that had to put the signal off. */
void terminate_again(void);

#endif
