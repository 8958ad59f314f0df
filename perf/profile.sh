#!/bin/bash
# The floors of `fastunwind profile`: the rate, whole stacks, overhead, a known split of time, and undisturbed sleep.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"
need jq python3 sqlite3 g++ factor

# record ARGUMENT...: leaves the recording's JSON in out.json.
record() {
	"$fastunwind" profile -o out.rec "$@" 2>summary
	grep "fell back" summary >&2
	"$fastunwind" report -o out.json out.rec && rm out.rec
}

# figure EXPRESSION
figure() {
	jq "($1) * 100 | round / 100" out.json
}

build stopwatch.so -shared -fPIC "$top_srcdir/perf/profile/stopwatch.c"
build alternate "$top_srcdir/perf/profile/alternate.c"
build split "$top_srcdir/tests/profile/programs/split.c"

for workload in ${WORKLOADS:-python sqlite cc1plus factor}; do
	LD_PRELOAD=$PWD/stopwatch.so REPORT=$PWD/$workload.cost run_workload "$workload" record --
	least=99.9
	[ "$workload" != factor ] || least=99.5
	hold "$workload: samples that reach the first frame, %" "$(figure '100 * .stops.complete / .totals.samples')" '>=' $least
	hold "$workload: sampled time off user-mode time, %" \
		"$(figure '100 * .totals.samples * .period_ns / .user_ns - 100 | fabs')" '<=' 10
	hold "$workload: time in our handler, points" "$(field points "$workload.cost")" '<=' 1
	note "$workload: time in our handler, microseconds a sample" "$(field microseconds "$workload.cost")"
done

record -- ./alternate >turns
hold "40 frames deep: overhead above an empty handler, points" "$(field above_empty turns)" '<=' 1
note "40 frames deep: the empty handler above none, points" "$(field empty turns)"

# share FUNCTION: its percentage of the samples that are in main.
share() {
	# shellcheck disable=SC2016 # jq's variables
	echo '(.frames as $frames | def within($name): [.stacks[] | select(any($frames[.frames[]].symbols[];
		.function == $name)).values.samples] | add; 100 * within("'"$1"'") / within("main"))'
}
for mode in cpu wall; do
	options=()
	[ $mode = cpu ] || options=(--wall)
	record "${options[@]}" -- ./split 150
	hold "$mode: error for a function with 70% of the time, points" "$(figure "$(share seventy) - 70 | fabs")" '<=' 3
	hold "$mode: error for a function with 30% of the time, points" "$(figure "$(share thirty) - 30 | fabs")" '<=' 3
	record "${options[@]}" -- sleep 2
	hold "$mode: sleep 2, seconds" "$(figure '.elapsed_ns / 1e9')" '>=' 2
done
hold "wall: sampled time off the elapsed time of sleep 2, %" \
	"$(figure '100 * .totals.samples * .period_ns / .elapsed_ns - 100 | fabs')" '<=' 10
finish
