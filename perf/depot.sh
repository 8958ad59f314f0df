#!/bin/bash
# The stack depot: what a repeated stack costs, and how much sharing callers saves.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"

build repeat "$top_srcdir/perf/"{depot_repeat,capture/contest}.c
for _ in 1 2 3 4 5; do ./repeat; done >repeated
note "38 frames: fuw_backtrace, ns" "$(field backtrace_ns repeated)"
note "38 frames: fuw_depot_capture, ns" "$(field depot_ns repeated)"
hold "38 frames: fuw_depot_capture / fuw_backtrace" "$(field ratio repeated)" '<=' 1.3

build malloc.so -shared -fPIC "$top_srcdir/perf/depot_malloc.c"
run_workload cc1plus env LD_PRELOAD="$scratch/malloc.so" 2>sizes
note "cc1plus: distinct stacks" "$(field stacks sizes)"
hold "cc1plus: bytes in the depot / as arrays" "$(ratio "$(field depot_bytes sizes)" "$(field array_bytes sizes)")" '<=' 0.5
finish
