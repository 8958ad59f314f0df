#!/bin/bash
# Real JIT compilers, which register nothing: the share of samples that reach the thread's first frame.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"

need luajit
build_contest reach.so reach.c -fPIC -shared
# shellcheck disable=SC2034 # used by name
luajit=(luajit "$workloads/work.lua") luajit_interpreter=(luajit -joff "$workloads/work.lua")
# shellcheck disable=SC2034
node=(node "$workloads/work.js")
for workload in luajit luajit_interpreter node; do
	program_of "$workload" >/dev/null || { echo "$workload is not installed"; continue; }
	preloaded 1 "$workload" reach.so || exit 2
	note "${workload/_/ }: % of samples, without the fallback" "$(field exact "$REPORT")"
	note "${workload/_/ }: % of samples" "$(field with_fallback "$REPORT")"
	compile_tables "$workload" && preloaded 1 "$workload" reach.so FASTUNWIND_PATH="$scratch/tables" || exit 2
	note "${workload/_/ }: % of samples, with tables" "$(field with_fallback "$REPORT")"
done
finish
