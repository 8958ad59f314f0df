#!/bin/bash
# A warm capture of 38 frames on fibers, through an unloadable library and beside generated code; the page cache; deep stacks.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"

build plugin.so "$sources/descend.c" -fPIC -shared -Wl,--build-id
build_contest safety safety.c "$sources/descend.c"
for ((run = 0; run < RUNS; run++)); do ./safety >>"$REPORT" || exit 2; done

# over A B
over() {
	ratio "$(field "$1" "$REPORT")" "$(field "$2" "$REPORT")"
}

note "38 frames on the thread's own stack, ns" "$(field own_stack "$REPORT")"
hold "on one of 100,000 registered stacks / on its own" "$(over registered_stack own_stack)" '<=' 1.5
note "on a stack that is not registered / on its own" "$(over unregistered_stack own_stack)"
hold "through an unloadable library / without" "$(over plugin own_stack)" '<=' 1.5
hold "with 10,000 ranges of code registered / without" "$(over with_ranges own_stack)" '<=' 1.1
note "a probe, ns" "$(field probe "$REPORT")"
hold "a probe / an answer from the page cache" "$(over probe page_cache)" '>=' 10
note_each "1,000 frames" depth1000 "ns a frame"
note_each "100,000 frames" depth100000 "ns a frame"
# Time that grew with the square of the depth would give 10. The deeper stack does not fit the processor's caches.
hold "a frame among 100,000 / among 10,000" "$(over fastunwind_depth100000 fastunwind_depth10000)" '<=' 3
finish
