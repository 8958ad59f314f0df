#include "core/arch/entry.h"

/* Weak, as in unwind.c. Only the assembler can make an ENTRY so, and only by another name. */
ENTRY fuw_compat_unwind_entry, fuw_compat_unwind_backtrace, 2
	.hidden fuw_compat_unwind_entry
	.weak _Unwind_Backtrace
	.set _Unwind_Backtrace, fuw_compat_unwind_entry
ENTRY_NOTES
