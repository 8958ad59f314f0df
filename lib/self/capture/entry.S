#include "core/arch/entry.h"

ENTRY fuw_backtrace, fuw_backtrace_from, 2
ENTRY fuw_capture, fuw_capture_from, 1
ENTRY fuw_depot_capture, fuw_depot_capture_from, 2
ENTRY_NOTES
