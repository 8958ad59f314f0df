/*
 * Whether memory or descriptors ran out in this thread, during the symbolizer's current call. libelf and libdwarf fail
 * in the same way for that and for a damaged file, and a debug file that cannot be opened looks like one that is not
 * there. Only errno tells them apart, and only just after the failure.
 */
#ifndef FUW_SYMBOLS_SHORTAGE_H
#define FUW_SYMBOLS_SHORTAGE_H

/* Clears errno too. */
void fuw_shortage_reset(void);

/* To be called when something has failed. Gives what fuw_shortage() then gives. */
int fuw_shortage_check(void);

/* 0, or ENOMEM, EMFILE or ENFILE. */
int fuw_shortage(void);

/* Passes on a result for which NULL is a failure. */
static inline void *fuw_checked(void *result)
{
	if (!result)
		fuw_shortage_check();
	return result;
}

#endif
