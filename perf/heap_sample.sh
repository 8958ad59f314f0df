#!/bin/bash
# `fastunwind heap --sample 524288`: CPU time of the whole command, over long runs and for redis under load.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"
need python3 redis-server redis-cli redis-benchmark taskset
sampled=("$fastunwind" heap --sample 524288 -o heap.rec --)
: "${RUN_SECONDS:=10}"
TIMEFORMAT='%U %S'

# The machine's speed drifts by more than what is measured here. So the two runs share one processor, at one time.
cpu=$(($(nproc) - 1))

# side_by_side FUNCTION: calls it with a name and the words to put before the program. Prints ours / untraced.
side_by_side() {
	(time "$1" plain taskset -c "$cpu" 2>plain.log) 2>plain.time &
	(time "$1" ours taskset -c "$cpu" "${sampled[@]}" 2>ours.log) 2>ours.time && wait $! &&
		awk '{ spent[NR] = $1 + $2 } END { printf "%.3f\n", spent[1] / spent[2] }' ours.time plain.time
}

# shellcheck disable=SC2317 # side_by_side calls it
repeat_python() {
	"${@:2}" "${python[0]}" -S -c "import runpy
for _ in range($rounds): runpy.run_path('${python[2]}', run_name='__main__')" >/dev/null
}

# Only the server and the tool are timed: the client is no child of this shell.
# shellcheck disable=SC2317
load_redis() {
	(load_and_stop "$1" >/dev/null &)
	"${@:2}" redis-server --port 0 --unixsocket "$1.sock" --save '' >/dev/null
}

# shellcheck disable=SC2317
load_and_stop() {
	for _ in {1..200}; do redis-cli -s "$1.sock" ping && break; sleep 0.1; done
	redis-benchmark -s "$1.sock" -q -P 16 -r 100000 -n $((RUN_SECONDS * 150000)) -t set,get,lpush,lpop,sadd,hset
	redis-cli -s "$1.sock" shutdown
}

# These also compile the tables.
run_workload python "${sampled[@]}" 2>errors
"${sampled[@]}" redis-server --version >/dev/null 2>errors
rounds=$(awk -v once="$(seconds "${python[@]}")" -v all="$RUN_SECONDS" 'BEGIN { print int(all / once) + 1 }')

for program in repeat_python load_redis; do
	hold "${program#*_}, sampled: ours / untraced" "$(side_by_side $program)" '<=' 1.05
	note "${program#*_}: CPU seconds untraced" "$(awk '{ print $1 + $2 }' plain.time)"
done
finish
