#!/bin/bash
# The floors of `fastunwind profile`: the rate, whole stacks, overhead, a known split of time, undisturbed sleep, and
# many waiting threads. Each sampler is measured, since the choice of the default rests on these figures.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"
need perf jq python3 sqlite3 g++ factor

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
build stolen "$top_srcdir/perf/profile/stolen.c"
build split "$top_srcdir/tests/profile/programs/split.c"
build crowd "$top_srcdir/tests/profile/programs/crowd.c"

for workload in ${WORKLOADS:-python sqlite cc1plus factor}; do
	least=99.9
	[ "$workload" != factor ] || least=99.5
	for sampler in events preload; do
		LD_PRELOAD=$PWD/stopwatch.so REPORT=$PWD/$workload.cost run_workload "$workload" record --sampler $sampler --
		hold "$workload, $sampler: samples that reach the first frame, %" \
			"$(figure '100 * .stops.complete / .totals.samples')" '>=' $least
		hold "$workload, $sampler: sampled time off CPU time, %" \
			"$(figure '100 * (.totals.samples * .period_ns + .missing_ns.kernel) / (.user_ns + .kernel_ns) - 100 | fabs')" '<=' 10
	done
	hold "$workload, preload: time in our handler, points" "$(field points "$workload.cost")" '<=' 1
	note "$workload, preload: time in our handler, microseconds" "$(field microseconds "$workload.cost")"
done

record --sampler preload -- ./alternate >turns
hold "40 frames deep, preload: above an empty handler, points" "$(field above_empty turns)" '<=' 1

# The counterpart of an empty handler is a perf event that takes no stack.
alone=$(./stolen)
empty=$(perf record -q -N -B --no-bpf-event -e cpu-clock -F 1000 -o empty.data ./stolen)
events=$(record --sampler events -- ./stolen)
hold "40 frames deep, events: above an event with no stack, points" "$(awk "BEGIN { print $events - $empty }")" '<=' 1
note "40 frames deep, events: time taken from the thread, points" "$(awk "BEGIN { print $events - $alone }")"
note "40 frames deep, preload: time taken from the thread, points" \
	"$(awk "BEGIN { print $(record --sampler preload -- ./stolen) - $alone }")"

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

# cpu_seconds COMMAND...: with those of its children.
cpu_seconds() {
	local TIMEFORMAT='%U %S'
	{ time "$@" >/dev/null 2>&1; } 2>&1 | awk '{ print $1 + $2 }'
}
alone=$(cpu_seconds ./crowd 500 3000 100)
for sampler in events preload; do
	profiled=$(cpu_seconds "$fastunwind" profile --wall --sampler $sampler -o out.rec ./crowd 500 3000 100)
	hold "wall, $sampler: cost of 500 idle threads, % of a core" \
		"$(awk "BEGIN { printf \"%.1f\", ($profiled - $alone) / 3 * 100 }")" '<=' 20
	record --wall --sampler $sampler -- ./crowd 5000 3000 >/dev/null
	hold "wall, $sampler: time of 5,000 threads accounted for, %" \
		"$(figure '100 * .totals.samples * .period_ns / (5000 * 3e9)')" '>=' 80
done
finish
