/*
 * The last stack whose id was looked up, and the ids of its outer parts, so that the next lookup in the depot starts
 * where the two stacks differ.
 *
 * Each writing adds a stamp of its own to every word, so a word that another writing left, finished or not, matches
 * nothing.
 */
#ifndef FUW_SELF_CAPTURE_ID_MEMO_H
#define FUW_SELF_CAPTURE_ID_MEMO_H

#include <stdint.h>

enum { ID_MEMO_FRAMES = 250 };

struct id_memo {
	_Atomic uint64_t writings;
	_Atomic uint64_t depot; /* its serial, plus the stamp */
	struct {
		_Atomic uint64_t pc, id;
	} frames[ID_MEMO_FRAMES]; /* outermost first */
};

#endif
