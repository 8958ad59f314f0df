#!/bin/bash
# The tracer's mappings, address space and memory grow with what it records.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

subject footprint footprint.c

# compare SCENARIO CONDITION: on the figures `alone` and `traced`.
compare() {
	local alone traced
	alone=$(./footprint "$1" | tail -n 1) && traced=$(trace -- ./footprint "$1" | tail -n 1) &&
		echo "alone $alone, traced $traced" && [ -n "$traced" ] && (($2))
}

check "large blocks add no mappings" compare large 'traced < alone + 100'
check "threads add no mappings" compare threads 'traced < alone + 100'

limited() {
	ulimit -v 500000 && compare fill 'traced * 100 > alone * 95'
}
check "under ulimit -v the program keeps its room" limited

if ./footprint lock >/dev/null; then
	check "mlockall locks little of ours" compare lock 'traced < alone + 8'
else
	skip "mlockall locks little of ours" "this user may not lock a program's memory"
fi

small() {
	BLOCKS=3000000 compare small 'traced < alone * 3 / 2' && has add_block reachable 3000000 48000000
}
check "small blocks and the search take less than half as much again" small

starved() {
	exits 1 trace --fail-on-leaks -- ./footprint starve && noted "the tracer ran out of memory" &&
		equal "$(total leaked)" "0 0"
}
check "when the tracer's memory runs out, the program goes on and a note says so" starved
finish
