#!/bin/bash
# The shadow stack beside fuw_depot_capture(): nanoseconds for each function call, with its hooks and its events.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"

build capture "$top_srcdir/perf/"{shadow,capture/contest}.c
build shadow -DSHADOW -finstrument-functions "$top_srcdir/perf/"{shadow,capture/contest}.c -lfastunwind-shadow

# compare NAME DEPTH EVENTS CALLS
compare() {
	local way
	for way in capture shadow; do
		note "$1, depth $2: $way, ns a call" "$(median_of 3 "./$way" "${@:2}")"
	done
}

compare "no events" 10 0 1
for depth in 10 38 200; do
	compare "1 event in 100 calls" "$depth" 1 100
	compare "1 event a call" "$depth" 1 1
	compare "10 events a call" "$depth" 10 1
done
hold "shadow stack: depth 10,000 / depth 10" "$(ratio "$(median_of 5 ./shadow 10000 1 1)" "$(median_of 5 ./shadow 10 1 1)")" '<=' 1.5
finish
