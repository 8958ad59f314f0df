#include "core/arch/entry.h"

	ENTRY __cyg_profile_func_enter, fuw_shadow_enter, 2
	ENTRY __cyg_profile_func_exit, fuw_shadow_exit, 2
	ENTRY fuw_shadow_id, fuw_shadow_find_id, 2

	ENTRY_NOTES
