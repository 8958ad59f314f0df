#!/bin/bash
# A stack at every malloc() of real programs, by each call, without tables. WORKLOADS and CALLS name some of them.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"

build_contest every_malloc.so every_malloc.c -fPIC -shared
declare -A floor_of_each=([backtrace]=2.4 [id]=1.8 [full]=2 [detailed]=1.5)
declare -A floor_of_mean=([backtrace]=4.2 [id]=3.5 [full]=3.5 [detailed]=2.5)

for call in ${CALLS:-backtrace id full detailed limit}; do
	ratios=() label=", $call"
	[ "$call" != backtrace ] || label=
	for workload in ${WORKLOADS:-${tuned[*]} ${untuned[*]}}; do
		preloaded 1 "$workload" every_malloc.so CALL="$call" CHECK=1
		[ -n "$label" ] || note "$workload: calls of malloc" "$(field mallocs "$REPORT")"
		hold "$workload: traces that differ from glibc's$label" "$(field wrong "$REPORT")" '==' 0
		preloaded "$RUNS" "$workload" every_malloc.so CALL="$call"
		if [ -z "$label" ]; then
			note "$workload: mean depth" "$(field fastunwind_depth "$REPORT")"
			note "$workload: mean depth that frame pointers find" "$(field frame-pointers_depth "$REPORT")"
			note_each "$workload" ns ns
		fi
		if [ "$call" = limit ]; then
			note "$workload: libunwind / only copying the addresses" "$(field ratio "$REPORT")"
		else
			hold "$workload: libunwind / ours$label" "$(field ratio "$REPORT")" '>=' "${floor_of_each[$call]}"
			[[ " ${tuned[*]} " != *" $workload "* ]] || ratios+=("$(field ratio "$REPORT")")
		fi
	done
	[ ${#ratios[@]} -lt ${#tuned[@]} ] ||
		hold "${tuned[*]}: geometric mean$label" "$(geometric_mean "${ratios[@]}")" '>=' "${floor_of_mean[$call]}"
done
finish
