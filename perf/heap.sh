#!/bin/bash
# `fastunwind heap` beside heaptrack: CPU time of the whole command, with every helper process.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"
need heaptrack sqlite3 python3

declare -A floors=([python]=1.75 [sqlite]=1.35 [cc1plus]=1.6)
for workload in "${tuned[@]}"; do
	# The first run compiles the tables.
	note "$workload: first run, CPU seconds" "$(cpu_seconds "$workload" "$fastunwind" heap -o heap.rec --)"
	for round in {1..7}; do
		echo "plain $(cpu_seconds "$workload")"
		echo "ours $(cpu_seconds "$workload" "$fastunwind" heap -o heap.rec --)"
		((round % 3 != 1)) || echo "heaptrack $(cpu_seconds "$workload" heaptrack -o "$scratch/theirs")"
	done >runs
	hold "$workload: ours / untraced" "$(ratio "$(field ours runs)" "$(field plain runs)")" '<=' "${floors[$workload]}"
	note "$workload: heaptrack / untraced" "$(ratio "$(field heaptrack runs)" "$(field plain runs)")"
	if [ "$workload" = python ]; then floor=('<=' 0.5); else floor=('<' 1); fi
	hold "$workload: ours / heaptrack" "$(ratio "$(field ours runs)" "$(field heaptrack runs)")" "${floor[@]}"
done

# Threads that queued, or fought over a cache line, would each pay more than one alone.
build threads "$top_srcdir/perf/heap_threads.c"
alone=$(median_of 3 "$fastunwind" heap -o heap.rec -- ./threads 1 2>errors)
together=$(median_of 3 "$fastunwind" heap -o heap.rec -- ./threads 2 2>errors)
note "one thread: ns for malloc and free" "$alone"
hold "two threads / one: CPU time for each malloc and free" "$(ratio "$together" "$alone")" '<=' 1.5

# The most that the process has resident, with the search at its end.
build footprint -fno-builtin "$top_srcdir/tests/heap/footprint.c"
export BLOCKS=30000000
hold "30 million blocks of 16 bytes: memory, ours / untraced" \
	"$(ratio "$("$fastunwind" heap -o heap.rec -- ./footprint small 2>errors)" "$(./footprint small)")" '<=' 1.4
finish
