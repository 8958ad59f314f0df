#!/bin/bash
# How much longer whole programs run when they take a stack id at every malloc().
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"

build_contest slowdown.so slowdown.c -fPIC -shared

for workload in ${WORKLOADS:-${tuned[*]} ${untuned[*]} grep}; do
	prepare "$workload"
	for ((run = 0; run < RUNS; run++)); do
		alone=$(cpu_seconds "$workload")
		echo "ours $(ratio "$(cpu_seconds "$workload" env LD_PRELOAD="$scratch/slowdown.so")" "$alone")" \
			"theirs $(ratio "$(cpu_seconds "$workload" env LD_PRELOAD="$scratch/slowdown.so" LIBUNWIND=1)" "$alone")"
	done >"$REPORT"
	note "$workload: CPU time with our ids / alone" "$(field ours "$REPORT")"
	note "$workload: CPU time with libunwind's frames / alone" "$(field theirs "$REPORT")"
done
finish
