#!/bin/bash
# What `./bootstrap demo` shows: tables for the machine's C++ compiler, stacks from a signal handler, and their cost.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/../capture/contest.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"
set -eo pipefail

# cost NAME LIBRARY [NAME=VALUE...]: one line of the comparison.
cost() {
	preloaded 1 cc1plus "${@:2}"
	printf '%-32s %7.0f %12.0f %12.0f %11.1fx\n' "$1" "$(field fastunwind_depth "$REPORT")" \
		"$(field fastunwind_ns "$REPORT")" "$(field libunwind_ns "$REPORT")" "$(field ratio "$REPORT")"
}

program=$(program_of cc1plus)
printf '\n1. Tables for %s and its libraries\n\n' "$program"
"$fastunwind" compile --deps --dir tables "$program"

printf '\n2. Stacks that a SIGPROF handler takes while it compiles a file\n\n'
build show_ticks.so "$top_srcdir/perf/demo/show_ticks.c" -fPIC -shared
run_workload cc1plus env LD_PRELOAD="$scratch/show_ticks.so" FASTUNWIND_PATH="$scratch/tables" 3>traces
"$fastunwind" symbolize traces | cut -c 1-120

printf '\n3. The cost of one stack in that program, in nanoseconds\n\n'
build_contest every_tick.so every_tick.c -fPIC -shared
build_contest every_malloc.so every_malloc.c -fPIC -shared
printf '%-32s %7s %12s %12s %12s\n' '' frames fastunwind libunwind 'speed-up'
cost 'in a signal handler, no tables' every_tick.so
cost 'in a signal handler, tables' every_tick.so FASTUNWIND_PATH="$scratch/tables"
cost 'at every malloc, tables' every_malloc.so FASTUNWIND_PATH="$scratch/tables"
printf '\nThe program is %s; "make -C %s bench" measures more.\n' "$fastunwind" "$top_builddir"
