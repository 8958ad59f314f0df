/* A core is not read in order, so one that is compressed, or that comes from a pipe, is first written out. */
#ifndef FUW_TARGET_UNPACK_H
#define FUW_TARGET_UNPACK_H

/*
 * Gives a temporary file without a name, or -1 after a message. It holds as much as could be had, and just the start
 * of what is no ELF file. The name is for messages.
 */
int unpack_core(int fd, const char *name);

#endif
