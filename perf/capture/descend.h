#ifndef PERF_DESCEND_H
#define PERF_DESCEND_H

/* Calls bottom below that many more frames. descend.c is linked into programs, and built as a plugin. */
typedef void descent(int depth, void (*bottom)(void));
descent descend;

#endif
