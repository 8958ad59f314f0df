#include "core/arch/entry.h"

/* The labels let a thread that is waiting for another leave these frames out of its own answer. */
.macro LABEL name
	.text
	.globl \name
	.hidden \name
\name:
.endm

LABEL fuw_entry_of_one
ENTRY fuw_backtrace_thread, fuw_backtrace_thread_from, 4
LABEL fuw_entry_of_all
ENTRY fuw_backtrace_threads, fuw_backtrace_threads_from, 5
LABEL fuw_entries_end
ENTRY_NOTES
