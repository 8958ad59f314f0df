#!/bin/bash
# A sampling profiler's handler in real programs, without and with tables.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"

build_contest every_tick.so every_tick.c -fPIC -shared
ratios=()
for workload in "${tuned[@]}"; do
	preloaded "$RUNS" "$workload" every_tick.so
	note_each "$workload, no tables" ns ns
	hold "$workload, no tables: libunwind / ours" "$(field ratio "$REPORT")" '>=' 2

	compile_tables "$workload" || exit 2
	preloaded "$RUNS" "$workload" every_tick.so FASTUNWIND_PATH="$scratch/tables"
	ratios+=("$(field ratio "$REPORT")")
	note_each "$workload, tables" ns ns
	note "$workload, tables: libunwind / ours" "${ratios[-1]}"
	hold "$workload: our depth / libunwind's" \
		"$(ratio "$(field fastunwind_depth "$REPORT")" "$(field libunwind_depth "$REPORT")")" '>=' 0.9
done
hold "with tables: geometric mean" "$(geometric_mean "${ratios[@]}")" '>=' 4.5
finish
