/* The calls that need their caller's stack or registers. Each C function is named in its own file. */
#include "core/arch/entry.h"

	ENTRY malloc, traced_malloc, 1
	ENTRY calloc, traced_calloc, 2
	ENTRY realloc, traced_realloc, 2
	ENTRY posix_memalign, traced_posix_memalign, 3
	ENTRY aligned_alloc, traced_aligned_alloc, 2
	ENTRY memalign, traced_memalign, 2
	ENTRY valloc, traced_valloc, 1
	ENTRY pvalloc, traced_pvalloc, 1

	.irp name, _Znwm, _Znam, _ZnwmRKSt9nothrow_t, _ZnamRKSt9nothrow_t, _ZnwmSt11align_val_t, _ZnamSt11align_val_t, \
		_ZnwmSt11align_val_tRKSt9nothrow_t, _ZnamSt11align_val_tRKSt9nothrow_t
	ENTRY \name, traced\name, 3
	.endr

	ENTRY _exit, traced_exit, 1
	ENTRY _Exit, traced_exit, 1
	.hidden exit_handler
	ENTRY exit_handler, traced_exit_handler, 0

	ENTRY_NOTES
