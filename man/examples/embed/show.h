#ifndef SHOW_H
#define SHOW_H

/* Prints the caller's stack: each frame's module, and where that module's rules came from. */
void show_stack(void);

#endif
