#!/bin/bash
# A stack at every malloc() of real programs, without tables. WORKLOADS names some of them, to leave out the rest.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"

build_contest every_malloc.so every_malloc.c -fPIC -shared
ratios=()
for workload in ${WORKLOADS:-${tuned[*]} ${untuned[*]}}; do
	preloaded 1 "$workload" every_malloc.so CHECK=1
	note "$workload: calls of malloc" "$(field mallocs "$REPORT")"
	hold "$workload: traces that differ from glibc's" "$(field wrong "$REPORT")" '==' 0
	preloaded "$RUNS" "$workload" every_malloc.so
	note "$workload: mean depth" "$(field fastunwind_depth "$REPORT")"
	note "$workload: mean depth that frame pointers find" "$(field frame-pointers_depth "$REPORT")"
	note_each "$workload" ns ns
	hold "$workload: libunwind / ours" "$(field ratio "$REPORT")" '>=' 3
	[[ " ${tuned[*]} " != *" $workload "* ]] || ratios+=("$(field ratio "$REPORT")")
done
[ ${#ratios[@]} -lt ${#tuned[@]} ] || hold "${tuned[*]}: geometric mean" "$(geometric_mean "${ratios[@]}")" '>=' 5
finish
