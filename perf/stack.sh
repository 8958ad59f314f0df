#!/bin/bash
# `fastunwind stack PID` beside eu-stack, on python processes and on node. It needs the right to trace them.
# shellcheck disable=SC2317 # median_of calls the functions
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# PYTHON names another. One with debug data of its own favours us.
python=${PYTHON:-/usr/bin/python3}
need eu-stack node "$python"
unset DEBUGINFOD_URLS
pid=
trap '[ -z "$pid" ] || kill "$pid"; rm -rf "$scratch"' EXIT

# start THREADS
start() {
	[ -z "$pid" ] || kill "$pid"
	exec {output}< <(exec "$python" "$top_srcdir/perf/stack_threads.py" "$1")
	pid=$!
	read -r -u "$output" && sleep 0.3
}

# It fails when it cannot finish one of the stacks, as on node, but prints the rest.
peer() {
	eu-stack "$@" 2>/dev/null || [ $? = 1 ]
}

# speed_up OUR-OPTIONS THEIR-OPTIONS: by the medians of 15 alternating runs.
speed_up() {
	rm -f our_times their_times
	# shellcheck disable=SC2086 # each holds several words, or none
	for _ in {1..15}; do
		seconds "$fastunwind" stack $1 "$pid" >>our_times
		seconds peer $2 -p "$pid" >>their_times
	done
	ratio "$(median <their_times)" "$(median <our_times)"
}

cpu_ms() {
	local TIMEFORMAT='%U %S'
	{ time "$fastunwind" stack --names-only "$pid" >/dev/null; } 2>&1 | awk '{ print 1000 * ($1 + $2) }'
}

# pauses COMMAND...: each thread's id and its shortest pause of nine runs, in microseconds. Longer ones waited for a CPU.
pauses() {
	for run in {1..9}; do
		LD_PRELOAD=./pauses.so "$@" 2>&1 >/dev/null |
			awk '$1 == "pause" { sum[$2] += $3 } END { for (tid in sum) print tid, sum[tid] }' >"run$run"
	done
	sort -k1,1 -k2,2g run? | awk 'NR % 9 == 1'
}

start 32
"$fastunwind" stack --raw "$pid" | sed -n 's/^fuw:1 \([0-9]*\)\..* pc=0x\([0-9a-f]*\).*/\1 \2/p' >ours
eu-stack -q -p "$pid" | awk '/^TID/ { tid = $2 + 0 } /^#/ { sub(/0x0*/, "", $2); print tid, $2 }' >theirs
hold "32 threads: addresses" "$(wc -l <ours)" '>=' 200
hold "32 threads: addresses that differ from eu-stack's" "$(diff ours theirs | grep -c '^[<>]')" '<=' 0
hold "speed over eu-stack's, with names" "$(speed_up --names-only '')" '>=' 3
hold "speed over eu-stack's, with lines and inlined calls" "$(speed_up '' '-s -i')" '>=' 3
note "the same for addresses alone, where start-up dominates" "$(speed_up --raw -q)"
note "milliseconds with names" "$(ratio "$(median_of 11 seconds "$fastunwind" stack --names-only "$pid")" 0.001)"

# shellcheck disable=SC2086 # CC may hold several words
$CC -O2 -D_GNU_SOURCE -shared -fPIC "$top_srcdir/perf/stack_pauses.c" -o pauses.so -ldl || exit 2
pauses "$fastunwind" stack "$pid" >ours
pauses eu-stack -p "$pid" >theirs
note "median pause of a thread, us" "$(cut -d' ' -f2 ours | median)"
note "the same under eu-stack" "$(cut -d' ' -f2 theirs | median)"
hold "worst thread's pause over its pause under eu-stack" \
	"$(join ours theirs | awk '$2 / $3 > worst { worst = $2 / $3 } END { if (NR == 32) printf "%.2f", worst }')" '<=' 1

start 200
few=$(median_of 5 cpu_ms)
start 2000
many=$(median_of 5 cpu_ms)
note "CPU milliseconds for 2,000 threads" "$many"
hold "CPU time for 2,000 threads over that for 200" "$(ratio "$many" "$few")" '<=' 12

# It waits inside JavaScript, so its stack holds code without unwind data.
kill "$pid"
exec {output}< <(exec node -e 'console.log(); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)')
pid=$!
read -r -u "$output" && sleep 0.3
hold "node: seconds with an empty cache of tables" "$(seconds "$fastunwind" stack "$pid")" '<=' 2
hold "node: speed over eu-stack's from then on, with lines" "$(speed_up '' '-s -i')" '>=' 3
finish
