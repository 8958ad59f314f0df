#!/bin/bash
# The snapshot unwinder beside libdw and libunwind's remote API, on the same copied stacks. For x86-64.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"

build snapshot "$top_srcdir/perf/snapshot.c" -ldw -lunwind-generic -lunwind
for _ in 1 2 3; do ./snapshot; done >figures
note "frames in a stack" "$(field depth figures)"
note "ours, ns a frame" "$(field ours figures)"
for other in libdw libunwind; do
	note "$other, ns a frame" "$(field $other figures)"
	hold "frames a second over $other's" "$(ratio "$(field $other figures)" "$(field ours figures)")" '>=' 10
	hold "stacks of 500 that differ from $other's" "$(field ${other}_differing figures)" '<=' 0
done
finish
