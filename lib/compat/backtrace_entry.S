#include "core/arch/entry.h"

ENTRY backtrace, fuw_compat_backtrace, 2
ENTRY unw_backtrace, fuw_compat_unw_backtrace, 2
ENTRY unw_backtrace2, fuw_compat_unw_backtrace2, 4
ENTRY_NOTES
